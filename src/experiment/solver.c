#include "experiment/solver.h"

#include "base/numbers.h"
#include "bp/bp.h"
#include "clm/clm.h"
#include "io/uai.h"
#include "settle/settle.h"

static const solver_class *const classes[] = {&bp_solver, &exact_solver, &clm_solver, &ldpc_solver};

struct settle_solver {
    pool memory;
    pool plan_memory; /* freed when the model calls for a new plan */
    const solver_class *class;
    settle_device *device;
    settle_options *options;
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
        if (!name || same(classes[i]->name, name))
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

settle_options *settle_options_new(const char *kind, settle_error *error) {
    const problem_kind *problem = kind ? problem_named(kind) : NULL;
    if (problem)
        return options_new(problem->name, problem->keys, error);
    for (size_t i = 0; kind && i < COUNT_OF(classes); i++)
        if (same(classes[i]->name, kind))
            return solver_options_new(classes[i], NULL, error);
    error_set(error, SETTLE_ERROR_INPUT, "\"%.40s\" is not a kind of problem or solver",
              kind ? kind : "");
    return NULL;
}

settle_options *settle_solver_options(const settle_model *model, const char *kind,
                                      settle_error *error) {
    return solver_options_new(solver_class_for(model->kind, kind, error), model->problem, error);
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
    const double began = clock_now();
    forget_plan(solver);
    if (settle_solver_needs_device(solver->options)) {
        if (!solver->device)
            return fail_input(error, "this solver needs a device");
        solver->context.work =
            workspace_new(solver->device, option_text(solver->options, "kernels"), error);
        if (!solver->context.work)
            return false;
    }
    solver->revision = solver->context.model->revision;
    solver->state = solver->class->plan(&solver->context, error);
    solver->plan_seconds = clock_now() - began;
    return solver->state != NULL;
}

/* The keys that were given, on top of the defaults for this model. */
static bool adopt_options(settle_solver *solver, const settle_options *given, settle_error *error) {
    solver->options = solver_options_new(solver->class, solver->context.model->problem, error);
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
    return solver->options && options_check(solver->options, error);
}

settle_solver *settle_solver_new(settle_device *device, const settle_model *model,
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
                              .device = device,
                              .context = {&solver->plan_memory, model, NULL, NULL}};
    if (adopt_options(solver, options, error) && plan(solver, error))
        return solver;
    settle_solver_free(solver);
    return NULL;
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
        (bit == WANT_MESSAGES && solver->class != &bp_solver) ||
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

static bool run(settle_solver *solver, bool warm, settle_error *error) {
    const settle_model *model = solver->context.model;
    const bool stale = !solver->state || solver->revision != model->revision ||
                       (solver->class->outgrown && solver->class->outgrown(solver->state));
    if (stale && !plan(solver, error))
        return false;
    settle_result *result = solver->result;
    const workspace *work = solver->context.work;
    if (work && !workspace_ok(work, error))
        return false;
    const uint32_t limit = option_count(solver->options, "max_iterations");
    monitor watch = {
        result,           limit ? limit : UINT32_MAX, option_number(solver->options, "max_seconds"),
        solver->callback, solver->callback_context,   work ? workspace_compile_seconds(work) : NULL,
        .batch = 1};
    const double compiled = work ? *watch.compile_seconds : 0;
    monitor_start(&watch, solver->plan_seconds);
    solver->plan_seconds = 0;
    result->wanted = solver->wanted;
    result_set_text(result, "solver", solver->class->name);
    warning_add_all(&result->warnings, &model->warnings);
    if (!solver->class->solve(solver->state, &watch, warm, error))
        return false;
    result_set(result, "seconds.compile", work ? *watch.compile_seconds - compiled : 0);
    result_set(result, "seconds.solve", monitor_seconds(&watch));
    return pool_ok(&result->memory, error) &&
           (!(solver->wanted & WANT_MODEL) || add_model(model, result, error)) &&
           (!model->problem || !model->problem->finish ||
            model->problem->finish(model, solver->options, result, error));
}

static const settle_result *solve(settle_solver *solver, bool warm, settle_error *error) {
    result_free(solver->result);
    solver->result = result_new(error);
    if (solver->result && run(solver, warm, error))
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
    pool_free(&solver->memory);
}
