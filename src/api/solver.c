#include "api/solver.h"

#include "api/samples.h"
#include "base/numbers.h"
#include "device/source.h"
#include "io/uai.h"
#include "settle/settle.h"
#include "solvers/auto/auto.h"
#include "solvers/bp/bp.h"
#include "solvers/clm/clm.h"

#include <math.h>

static const solver_class *const classes[] = {&bp_solver, &exact_solver, &clm_solver, &ldpc_solver};

struct settle_solver {
    pool memory;
    pool plan_memory; /* freed when the model calls for a new plan */
    const solver_class *class;
    device_source devices;
    settle_options *options;
    settle_options *exact_options; /* only where `auto` has a choice */

    const settle_model *model;
    settle_model view; /* of the model, with the evidence of the solve at hand */
    int32_t *observed; /* the view's, if it is a factor graph */
    bool own_evidence; /* which then stays in `observed` */

    solver_context context;
    void *state;
    uint32_t revision;
    double plan_seconds; /* not yet charged to a solve */
    unsigned wanted;
    settle_progress_callback callback;
    void *callback_context;
    settle_result *result;
};

const char *settle_version(void) {
    return SETTLE_VERSION;
}

const solver_class *solver_class_at(size_t index) {
    return index < COUNT_OF(classes) ? classes[index] : NULL;
}

const solver_class *solver_class_for(model_kind model, const char *name, settle_error *error) {
    const solver_class *first = NULL;
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (!(classes[i]->models & 1U << model))
            continue;
        if (!name || same(name, AUTOMATIC) || same(classes[i]->name, name))
            return classes[i];
        first = first ? first : classes[i];
    }
    error_set(error, SETTLE_ERROR_INPUT,
              "solver.kind \"%.40s\" does not solve this problem; use \"%s\"%s", name,
              first ? first->name : "", first == &bp_solver ? " or \"exact\"" : "");
    return NULL;
}

settle_options *solver_options_new(const solver_class *class, const problem_kind *problem,
                                   settle_error *error) {
    settle_options *options = class ? options_new(class->name, class->keys, error) : NULL;
    if (!options || (options_default(options, class->defaults, error) &&
                     options_default(options, problem ? problem->solver_defaults : NULL, error)))
        return options;
    settle_options_free(options);
    return NULL;
}

/* `auto` has the keys of the model's usual solver, under its own name. */
static settle_options *of_kind(settle_options *options, const char *kind) {
    if (options && kind && same(kind, AUTOMATIC))
        options->kind = AUTOMATIC;
    return options;
}

settle_options *settle_options_new(const char *kind, settle_error *error) {
    const problem_kind *problem = kind ? problem_named(kind) : NULL;
    if (problem)
        return options_new(problem->name, problem->keys, error);
    if (kind && same(kind, AUTOMATIC))
        return of_kind(solver_options_new(&bp_solver, NULL, error), kind);
    for (size_t i = 0; kind && i < COUNT_OF(classes); i++)
        if (same(classes[i]->name, kind))
            return solver_options_new(classes[i], NULL, error);
    error_set(error, SETTLE_ERROR_INPUT, "\"%.40s\" is not a kind of problem or solver",
              kind ? kind : "");
    return NULL;
}

settle_options *settle_solver_options(const settle_model *model, const char *kind,
                                      settle_error *error) {
    return of_kind(
        solver_options_new(solver_class_for(model->kind, kind, error), model->problem, error),
        kind);
}

bool settle_solver_needs_device(const settle_options *options) {
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (classes[i]->keys == options->tables)
            return !classes[i]->needs_device || classes[i]->needs_device(options);
    return false;
}

static void forget_plan(settle_solver *solver) {
    workspace_free(solver->context.work);
    pool_free(&solver->plan_memory);
    solver->context.work = solver->state = NULL;
}

static bool plan(settle_solver *solver, settle_error *error) {
    const settle_options *options = solver->context.options;
    forget_plan(solver);
    const bool on_device = settle_solver_needs_device(options);
    settle_device *device = on_device ? solver->devices.get(solver->devices.context, error) : NULL;
    const double began = clock_now();
    if (device)
        solver->context.work = workspace_new(device, option_text(options, "kernels"), error);
    if (on_device && !solver->context.work)
        return false;
    solver->revision = solver->model->revision;
    solver->state = solver->class->plan(&solver->context, error);
    solver->plan_seconds += clock_now() - began;
    return solver->state != NULL;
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

static bool choose_class(settle_solver *solver, settle_error *error) {
    const double began = clock_now();
    bool exact = false;
    if (!automatic_is_exact(&solver->view, &exact, error))
        return false;
    if (exact != (solver->class == &exact_solver))
        forget_plan(solver);
    solver->class = exact ? &exact_solver : &bp_solver;
    solver->context.options = exact ? solver->exact_options : solver->options;
    solver->plan_seconds += clock_now() - began;
    return true;
}

bool solver_prepare(settle_solver *solver, settle_error *error) {
    refresh_view(solver);
    if (solver->exact_options && !choose_class(solver, error))
        return false;
    const bool stale = !solver->state || solver->revision != solver->model->revision ||
                       (solver->class->outgrown && solver->class->outgrown(solver->state));
    return !stale || plan(solver, error);
}

/* The keys that were given, on top of the defaults for this model. */
static bool adopt_options(settle_solver *solver, const settle_options *given, settle_error *error) {
    solver->options = solver_options_new(solver->class, solver->model->problem, error);
    solver->context.options = solver->options;
    for (size_t i = 0; solver->options && given && i < given->count; i++) {
        const option *entry = &given->entries[i];
        if (!entry->given)
            continue;
        if (!entry->value.type && options_find(solver->options, entry->key->name))
            options_open(solver->options, entry->key->name);
        else if (!options_assign(solver->options, entry->key->name, entry->value, error))
            return false;
    }
    if (!solver->options || !options_check(solver->options, error))
        return false;
    if (!given || !same(given->kind, AUTOMATIC) ||
        !automatic_has_choice(solver->model->kind, solver->options))
        return true;
    solver->exact_options = automatic_exact_options(solver->options, error);
    return solver->exact_options != NULL;
}

settle_solver *solver_new(device_source devices, const settle_model *model,
                          const settle_options *options, settle_error *error) {
    if (!model)
        error_set(error, SETTLE_ERROR_INPUT, "settle_solver_new needs a model");
    const solver_class *class =
        model ? solver_class_for(model->kind, options ? options->kind : NULL, error) : NULL;
    pool memory = {0};
    settle_solver *solver = class ? pool_array(&memory, settle_solver, 1) : NULL;
    if (!pool_ok(&memory, error) || !solver)
        return NULL;
    *solver = (settle_solver){.memory = memory,
                              .class = class,
                              .devices = devices,
                              .model = model,
                              .context = {&solver->plan_memory, &solver->view, NULL, NULL}};
    if (model->kind == MODEL_GRAPH)
        solver->observed = pool_array(&solver->memory, int32_t, model->graph.variables);
    /* What `auto` chooses depends on the evidence, so it waits for the solve. */
    if (pool_ok(&solver->memory, error) && adopt_options(solver, options, error) &&
        (solver->exact_options || solver_prepare(solver, error)))
        return solver;
    settle_solver_free(solver);
    return NULL;
}

static settle_device *the_given_device(void *device, settle_error *error) {
    if (!device)
        error_set(error, SETTLE_ERROR_INPUT, "this solver needs a device");
    return device;
}

settle_solver *settle_solver_new(settle_device *device, const settle_model *model,
                                 const settle_options *options, settle_error *error) {
    return solver_new((device_source){the_given_device, device}, model, options, error);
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
    static const key extras = {
        "extra", .choices = "messages|factor_marginals|model|pictures"}; /* as the WANT_ bits */
    const int index = key_choice_index(&extras, extra);
    if (index < 0)
        return fail_input(error, "\"%.40s\" is not one of %s", extra, extras.choices);
    const unsigned bit = 1U << index;
    const bool graphical = solver->class == &bp_solver || solver->class == &exact_solver;
    if ((bit != WANT_PICTURES && !graphical) ||
        (bit == WANT_MESSAGES && solver->class != &bp_solver && !solver->exact_options) ||
        (bit == WANT_FACTOR_MARGINALS && !option_is(solver->options, "task", "mar")))
        return fail_input(error, "this solver and task have no \"%s\" to save", extra);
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

/* The exact solver passes no messages. Where `auto` chose it and they are wanted, BP runs too. */
static bool add_messages(const settle_solver *solver, settle_result *result, settle_error *error) {
    settle_model sample = solver->view;
    sample.seen = (evidence){0};
    settle_solver *bp = solver_new(solver->devices, &sample, solver->options, error);
    if (!bp)
        return false;
    bp->wanted = WANT_MESSAGES;
    settle_solver_set_callback(bp, solver->callback, solver->callback_context);
    const settle_result *passed = settle_solve(bp, error);
    const settle_array *messages = passed ? settle_result_array(passed, "messages") : NULL;
    void *copy =
        messages ? result_array(result, "messages", messages->type, messages->rank, messages->shape)
                 : NULL;
    if (copy)
        memcpy(copy, messages->data, array_bytes(messages));
    if (passed && passed->status != SETTLE_CONVERGED)
        result_warn(result, "the messages are BP's, which ended with the status %s",
                    settle_status_name(passed->status));
    settle_solver_free(bp);
    return passed && pool_ok(&result->memory, error);
}

static bool add_extras(const settle_solver *solver, settle_result *result, settle_error *error) {
    const settle_model *model = &solver->view;
    return (!(solver->wanted & WANT_MESSAGES) || solver->class != &exact_solver ||
            add_messages(solver, result, error)) &&
           (!(solver->wanted & WANT_MODEL) || add_model(model, result, error)) &&
           (!model->problem || !model->problem->finish ||
            model->problem->finish(model, solver->context.options, result, error));
}

/* One solve of the view as it stands. */
static bool run(settle_solver *solver, bool warm, double max_seconds, settle_result *result,
                settle_error *error) {
    const workspace *work = solver->context.work;
    if (work && !workspace_ok(work, error))
        return false;
    const uint32_t limit = option_count(solver->context.options, "max_iterations");
    monitor watch = {.result = result,
                     .max_iterations = limit ? limit : UINT32_MAX,
                     .max_seconds = max_seconds,
                     .callback = solver->callback,
                     .context = solver->callback_context,
                     .compile_seconds = work ? workspace_compile_seconds(work) : NULL};
    const double compiled = work ? *watch.compile_seconds : 0;
    monitor_start(&watch, solver->plan_seconds);
    solver->plan_seconds = 0;
    result->wanted = solver->wanted & ~(solver->class == &exact_solver ? WANT_MESSAGES : 0U);
    result_set_text(result, "solver", solver->class->name);
    warning_add_all(&result->warnings, &solver->model->warnings);
    const char *overrides = option_text(solver->options, "kernels");
    if (work && overrides)
        kernel_overrides_check(overrides, settle_options_path(solver->options, "custom.file"),
                               &result->warnings);
    if (!solver->class->solve(solver->state, &watch, warm, error))
        return false;
    result_set(result, "seconds.compile", work ? *watch.compile_seconds - compiled : 0);
    result_set(result, "seconds.solve", monitor_seconds(&watch));
    return pool_ok(&result->memory, error) && add_extras(solver, result, error);
}

/* The samples share max_seconds. BP has an answer whenever it is stopped, so each sample gets an
 * even part of the time that is left; an exact answer needs what it needs. */
static bool run_samples(settle_solver *solver, bool warm, double max_seconds, settle_error *error) {
    settle_model *view = &solver->view;
    sample_stack stack = {.all = solver->result, .samples = view->seen.samples};
    bool ok = true;
    for (double left = max_seconds; ok && stack.done < stack.samples &&
                                    stack.all->status != SETTLE_INTERRUPTED &&
                                    (max_seconds == 0 || left > 0);) {
        const size_t sharers = solver->class == &exact_solver ? 1 : stack.samples - stack.done;
        const double share =
            max_seconds
                ? solver->plan_seconds + fmax(left - solver->plan_seconds, 1e-9) / (double)sharers
                : 0;
        settle_result *part = result_new(error);
        evidence_observe(&view->seen, stack.done, &view->graph);
        ok = part && run(solver, warm, share, part, error);
        if (ok)
            sample_stack_add(&stack, part);
        result_free(part);
        left = max_seconds - settle_result_number(stack.all, "seconds.solve");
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
    forget_plan(solver); /* whatever failed, the next solve starts clean */
    return NULL;
}

const settle_result *settle_solve(settle_solver *solver, settle_error *error) {
    return solve(solver, false, error);
}
const settle_result *settle_solve_again(settle_solver *solver, settle_error *error) {
    return solve(solver, true, error);
}

const workspace *solver_workspace(const settle_solver *solver) {
    return solver->context.work;
}

settle_result *solver_take_result(settle_solver *solver) {
    settle_result *result = solver->result;
    solver->result = NULL;
    return result;
}

void settle_solver_free(settle_solver *solver) {
    if (!solver)
        return;
    forget_plan(solver);
    result_free(solver->result);
    settle_options_free(solver->options);
    settle_options_free(solver->exact_options);
    pool_free(&solver->memory);
}
