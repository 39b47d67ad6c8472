#include "api/solver.h"

#include "api/samples.h"
#include "base/numbers.h"
#include "io/uai.h"
#include "settle/settle.h"

#include <math.h>

struct settle_solver {
    pool memory;
    solver_shared shared;
    instance root;
    settle_options *options;

    const settle_model *model;
    settle_model view; /* of the model, with the evidence of the solve at hand */
    int32_t *observed; /* the view's, if it is a factor graph */
    bool own_evidence; /* which then stays in `observed` */

    unsigned wanted;
    settle_progress_callback callback;
    void *callback_context;
    settle_result *result;
};

const char *settle_version(void) {
    return SETTLE_VERSION;
}

static void refresh_view(settle_solver *solver) {
    const factor_graph *graph = &solver->model->graph;
    solver->view = *solver->model;
    if (!solver->observed)
        return;
    solver->view.graph.observed = solver->observed;
    if (solver->own_evidence)
        solver->view.seen = (evidence){0};
    else
        memcpy(solver->observed, graph->observed, graph->variables * sizeof *graph->observed);
}

bool solver_prepare(settle_solver *solver, settle_error *error) {
    refresh_view(solver);
    return instance_prepare(&solver->root, error);
}

/* The keys that were given, on top of the defaults for this model. */
static bool adopt_options(settle_solver *solver, const settle_options *given, settle_error *error) {
    const settle_model *model = solver->model;
    settle_options *own = solver->options =
        settle_solver_options(model, given ? given->kind : NULL, error);
    for (size_t i = 0; own && given && i < given->count; i++) {
        const option *entry = &given->entries[i];
        if (!entry->given)
            continue;
        if (!entry->value.type && options_find(own, entry->key->name))
            options_open(own, entry->key->name);
        else if (!options_assign(own, entry->key->name, entry->value, error))
            return false;
    }
    const solver_class *class =
        own && options_check(own, error) ? solver_options_finish(own, model->kind, error) : NULL;
    instance_init(&solver->root, class, own, &solver->view, &solver->shared);
    return class != NULL;
}

settle_solver *settle_solver_new_lazy(settle_device_callback get, void *context,
                                      const settle_model *model, const settle_options *options,
                                      settle_error *error) {
    if (!model)
        error_set(error, SETTLE_ERROR_INPUT, "settle_solver_new needs a model");
    pool memory = {0};
    settle_solver *solver = model ? pool_array(&memory, settle_solver, 1) : NULL;
    if (!pool_ok(&memory, error) || !solver)
        return NULL;
    *solver = (settle_solver){
        .memory = memory, .shared = {.table = solvers, .devices = {get, context}}, .model = model};
    if (model->kind == MODEL_GRAPH)
        solver->observed = pool_array(&solver->memory, int32_t, model->graph.variables);
    refresh_view(solver);
    if (pool_ok(&solver->memory, error) && adopt_options(solver, options, error) &&
        instance_plan(&solver->root, error))
        return solver;
    settle_solver_free(solver);
    return NULL;
}

static settle_device *the_given_device(void *device, settle_error *error) {
    if (!device)
        error_set(error, SETTLE_ERROR_INPUT, "this solver needs a device, and was given none");
    return device;
}

settle_solver *settle_solver_new(settle_device *device, const settle_model *model,
                                 const settle_options *options, settle_error *error) {
    return settle_solver_new_lazy(the_given_device, device, model, options, error);
}

bool settle_solver_set_evidence(settle_solver *solver, const int32_t *states, size_t count,
                                settle_error *error) {
    if (!model_is_graph(solver->model, error) ||
        !evidence_copy(&solver->model->graph, states, count, solver->observed, error))
        return false;
    solver->own_evidence = states != NULL;
    return true;
}

void settle_solver_set_callback(settle_solver *solver, settle_progress_callback callback,
                                void *context) {
    solver->callback = callback;
    solver->callback_context = context;
}

bool settle_solver_request(settle_solver *solver, const char *extra, settle_error *error) {
    unsigned bit = 0;
    if (!solver_can_save(solver->options, solver->model->kind, extra, &bit, error))
        return false;
    solver->wanted |= bit;
    return true;
}

static bool add_model(const settle_model *model, settle_result *result, settle_error *error) {
    pool scratch = {0};
    factor_graph lowered;
    const bool grid = model->kind == MODEL_GRID;
    const bool ok = (!grid || grid_lower(&model->grid, &lowered, &scratch, error)) &&
                    uai_write(grid ? &lowered : &model->graph, model->beta,
                              result_add_file(result, "model.uai"), error);
    pool_free(&scratch);
    return ok;
}

/* One solve of the view as it stands. */
static bool run(settle_solver *solver, bool warm, double max_seconds, settle_result *result,
                settle_error *error) {
    const settle_model *model = &solver->view;
    monitor watch = {.result = result,
                     .max_seconds = max_seconds,
                     .callback = solver->callback,
                     .context = solver->callback_context};
    result->wanted = solver->wanted;
    warning_add_all(&result->warnings, &solver->model->warnings);
    return instance_solve(&solver->root, &watch, warm, error) &&
           (!(solver->wanted & WANT_MODEL) || add_model(model, result, error)) &&
           (!model->problem || !model->problem->finish ||
            model->problem->finish(model, solver->options, result, error));
}

/* An approximate solver has an answer whenever it is stopped, so each sample gets an even part of
 * the time that is left. An exact one needs what it needs. One that may
 * be either gets a quarter at a time while it is exact. */
static double seconds_for_sample(const settle_solver *solver, double left, size_t samples_left) {
    const double planning = solver->root.plan_seconds;
    const instance *working = solver->shared.working;
    const size_t sharers = solver->root.class->accuracy == EXACT ? 1
                           : working && working->class->accuracy == EXACT
                               ? size_min(samples_left, 4)
                               : samples_left;
    return planning + fmax(left - planning, 1e-9) / (double)sharers;
}

static bool run_samples(settle_solver *solver, bool warm, double max_seconds, settle_error *error) {
    settle_model *view = &solver->view;
    sample_stack stack = {.all = solver->result, .samples = view->seen.samples};
    bool ok = true;
    for (double left = max_seconds; ok && stack.done < stack.samples;) {
        const double limit =
            max_seconds ? seconds_for_sample(solver, left, stack.samples - stack.done) : 0;
        settle_result *part = result_new(error);
        evidence_observe(&view->seen, stack.done, &view->graph);
        ok = part && (stack.done == 0 || instance_prepare(&solver->root, error)) &&
             run(solver, warm, limit, part, error);
        if (ok)
            sample_stack_add(&stack, part);
        result_free(part);
        left = max_seconds - settle_result_number(stack.all, "seconds.solve");
        if (stack.all->status == SETTLE_INTERRUPTED || (max_seconds && left <= 0))
            break;
    }
    if (ok)
        sample_stack_finish(&stack);
    return ok && pool_ok(&stack.all->memory, error);
}

static const settle_result *solve(settle_solver *solver, bool warm, settle_error *error) {
    const double max_seconds = option_number(solver->options, "max_seconds");
    result_free(solver->result);
    solver->result = result_new(error);
    if (solver->result && solver_prepare(solver, error) &&
        (solver->view.seen.samples > 1 ? run_samples(solver, warm, max_seconds, error)
                                       : run(solver, warm, max_seconds, solver->result, error)))
        return solver->result;
    instance_forget(&solver->root); /* whatever failed, the next solve starts clean */
    return NULL;
}

const settle_result *settle_solve(settle_solver *solver, settle_error *error) {
    return solve(solver, false, error);
}
const settle_result *settle_solve_again(settle_solver *solver, settle_error *error) {
    return solve(solver, true, error);
}

const workspace *solver_workspace(const settle_solver *solver) {
    return solver->shared.working ? solver->shared.working->context.work
                                  : solver->root.context.work;
}

bool solver_cost(settle_solver *solver, double *operations, settle_error *error) {
    return instance_cost(&solver->root, operations, error);
}

settle_result *solver_take_result(settle_solver *solver) {
    settle_result *result = solver->result;
    solver->result = NULL;
    return result;
}

void settle_solver_free(settle_solver *solver) {
    if (!solver)
        return;
    instance_forget(&solver->root);
    result_free(solver->result);
    settle_options_free(solver->options);
    pool_free(&solver->memory);
}
