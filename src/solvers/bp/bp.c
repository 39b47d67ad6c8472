/* The solver `bp`: chooses an engine, runs it from one start or several, and answers. */

#include "solve/instance.h"
#include "solvers/bp/case_circuit.h"
#include "solvers/bp/forest.h"
#include "solvers/bp/grid_plan.h"
#include "solvers/bp/replaced.h"
#include "solvers/bp/small_engine.h"
#include "solvers/bp/splitting.h"
#include "solvers/bp/starts.h"
#include "solvers/circuit/evaluator.h"
#include "views/lattice.h"

#include <math.h>

typedef struct {
    bp_settings settings;
    engine *engine;
    engine *small; /* that is tried first, or NULL */
    engine *heir;  /* the general engine that goes on where `small` cannot; NULL until then */
    engine *last;  /* that has solved */
    solver_context context;
    fixed_point goal;
    uint32_t states; /* of the widest variable */
    bool on_grid;
    bool is_cut; /* the engine has a slab of a model that each rank holds whole */
    const settle_model *model;
    settle_model *lattice; /* the model as a volume, if the engine has that in its place */
    evaluator *lanes;      /* NULL if the cases must go through the engine */
    const replacements *kernels;
} bp;

static bool seeks_map(const bp *solver) {
    return solver->settings.task == TASK_MAP;
}

static void warn_of_doubts(const bp *solver, const attempt *best, bool frustrated,
                           settle_result *result) {
    if (attempt_is_far(best) && solver->goal == FIXED_POINT_UNKNOWN)
        result_warn(
            result,
            "changes below the tolerance are adding up: by their rate, a marginal may still "
            "be %.1g from BP's fixed point; %s",
            best->distance,
            bp_follows_drift(&solver->settings) && best->status != SETTLE_CONVERGED
                ? "more iterations, or the exact solver, would settle it"
                : "a lower solver.tolerance goes closer");
    else if (attempt_is_far(best))
        result_warn(result,
                    "a belief is %.1g from the exact one, which the schedule \"auto\" gives on a "
                    "model with no loops, such as this",
                    best->distance);
    if (seeks_map(solver))
        return;
    if (frustrated)
        result_warn(
            result,
            "some variables needed a great deal of inertia: the model is strongly frustrated "
            "there, and BP's marginals may be far from the true ones");
    if (best->found.floor_binds && best->status == SETTLE_CONVERGED)
        result_warn(result,
                    "some messages fall without bound against each other, so the marginals "
                    "there mean nothing; the exact solver can tell whether the model allows "
                    "any assignment");
}

/* What is saved comes after the answer, and from its own copy of the messages. */
static bool add_extras(engine *self, settle_result *result, settle_error *error) {
    bool given = !(result->wanted & WANT_MESSAGES);
    if (!given && self->class->give_messages && !self->class->give_messages(self, &given, error))
        return false;
    if (given && !(result->wanted & WANT_FACTOR_MARGINALS))
        return true;
    readout *reader = self->class->fetch(self, error);
    return reader && readout_extras(reader, result, error);
}

/* A factor graph's arrays have one axis for all its variables. */
static void flatten_volumes(settle_result *result) {
    for (size_t i = 0; i < result->array_count; i++) {
        settle_array *array = result->arrays[i];
        if (array->rank < 3)
            continue;
        array->shape[0] *= array->shape[1] * array->shape[2];
        array->shape[1] = array->shape[3];
        array->rank -= 2;
    }
}

static bool check_replacements(const bp *solver, settle_error *error) {
    const engine *self = solver->engine;
    const unsigned used = !self->work                                                ? ON_HOST
                          : !solver->on_grid                                         ? ON_GRAPH
                          : grid_takes_ratios(&self->model->grid, &solver->settings) ? ON_RATIOS
                                                                                     : ON_STATES;
    return solver->goal == FIXED_POINT_COMPUTED ||
           bp_check_replacements(solver->kernels, &solver->settings, solver->model, used, error);
}

/* The Bethe free energy, and all that comes from it, holds only at BP's own fixed points. */
static bool check_rule_can_answer(const bp_settings *settings, unsigned wanted,
                                  settle_error *error) {
    const char *needs = settings->task == TASK_PR                              ? "the task \"pr\""
                        : settings->task != TASK_MAP && settings->restarts > 1 ? "solver.restarts"
                        : wanted & WANT_FACTOR_MARGINALS ? "a factor's marginal, or a gradient,"
                                                         : NULL;
    return !settings->by_rule || !needs ||
           fail_input(error,
                      "%s needs the Bethe free energy, which holds for settle's own message update "
                      "and not for message_update.cl as it is written",
                      needs);
}

static bool load(engine *self, monitor *watch, bool *feasible, settle_error *error) {
    self->watch = watch;
    return self->class->load(self, feasible, error);
}

/* Which fixed point a warm start finds can depend on its messages, so they go to the device too. */
static engine *hand_over(bp *solver, monitor *watch, bool *feasible, settle_error *error) {
    if (!solver->heir)
        solver->heir = solver->on_grid
                           ? graph_engine_new(&solver->context, &solver->settings, error)
                           : solver->engine;
    const readout *from = solver->heir ? solver->small->class->fetch(solver->small, error) : NULL;
    return from && load(solver->heir, watch, feasible, error) &&
                   graph_engine_take_messages(solver->heir, &from->host, error)
               ? solver->heir
               : NULL;
}

/* Loads the engine that is to solve. */
static engine *load_engine(bp *solver, monitor *watch, bool warm, bool *feasible,
                           settle_error *error) {
    engine *self = warm && solver->last ? solver->last
                   : solver->small      ? solver->small
                                        : solver->engine;
    if (!load(self, watch, feasible, error))
        return NULL;
    if (self != solver->small || !*feasible || small_engine_settles(self, warm))
        return self;
    if (warm)
        return hand_over(solver, watch, feasible, error);
    return load(solver->engine, watch, feasible, error) ? solver->engine : NULL;
}

static bool solve(void *state, monitor *watch, bool warm, settle_error *error) {
    bp *solver = state;
    settle_result *result = watch->result;
    bool feasible = true;
    watch->in_step = solver->engine->ranks;
    engine *self = check_rule_can_answer(&solver->settings, result->wanted, error) &&
                           check_replacements(solver, error)
                       ? load_engine(solver, watch, warm, &feasible, error)
                       : NULL;
    starts all = {self, solver->goal, solver->states, warm,
                  .best = {.engine = self, .status = SETTLE_CONTRADICTION, .distance = NAN}};
    solver->last = self;
    if (!self || (feasible && !starts_run(&all, error)))
        return false;
    watch->in_step = NULL;
    result->is_from_host = self == solver->small;

    const attempt best = all.best;
    const bool exact = solver->goal == FIXED_POINT_COMPUTED && !watch->halted;
    result->status = monitor_interrupted(watch) ? SETTLE_INTERRUPTED : best.status;
    result_set(result, FIELD_ITERATIONS, (double)best.earlier_iterations);
    result_set(result, FIELD_UNCONVERGED, feasible ? attempt_unconverged(&best) : NAN);
    result_set(result, FIELD_MAX_RESIDUAL, feasible ? best.found.messages.largest : NAN);
    if (!seeks_map(solver))
        result_set(result, FIELD_DISTANCE, best.distance);
    result_set(result, FIELD_UPDATES, (double)best.updates);
    if (solver->settings.schedule->form != FORM_SWEEP) {
        result_set(result, FIELD_CLOSER_LOOK_ITERATIONS, (double)best.closer.iterations);
        result_set(result, FIELD_CLOSER_LOOK_UPDATES, (double)best.closer.updates);
        result_set(result, FIELD_SECONDS_CLOSER_LOOK, best.closer.seconds);
    }
    *(seeks_map(solver) ? &result->log_score : &result->log_z) = -INFINITY;
    result->answer = exact ? ANSWER_EXACT : ANSWER_APPROXIMATE;
    if (!feasible)
        return true;
    warn_of_doubts(solver, &best, all.frustrated, result);
    if (!self->class->answer(self, error) || (solver->is_cut && !result_join(result, error)))
        return false;
    if (solver->settings.by_rule) {
        result->log_z = NAN;
        result_unset(result, FIELD_MEAN_LOG_WEIGHT);
    }
    if (solver->lattice && self == solver->engine)
        flatten_volumes(result);
    return add_extras(self, result, error);
}

static bool solve_cases(void *state, case_batch *batch, monitor *watch, settle_error *error) {
    bp *solver = state;
    batch->exact = solver->goal == FIXED_POINT_COMPUTED;
    return !solver->lanes || evaluator_answer(solver->lanes, batch, watch, error);
}

static bool needs_device(const settle_options *options) {
    return !option_is(options, "schedule", "residual");
}

/* It brings a lattice up to date with the model's unaries. */
static bool suits_grid(const bp *solver) {
    return solver->lattice ? lattice_update(solver->lattice, solver->model) &&
                                 grid_suits(solver->lattice, &solver->settings)
                           : grid_suits(solver->model, &solver->settings);
}

static engine *choose_engine(bp *solver, solver_context context, settle_error *error) {
    bp_settings *settings = &solver->settings;
    if (solver->goal == FIXED_POINT_COMPUTED) {
        settings->restarts = 1;
        return forest_engine_new(&context, settings, error);
    }
    if (!lattice_view(&solver->lattice, context.model, context.memory, error))
        return NULL;
    solver->on_grid = suits_grid(solver);
    if (!solver->on_grid) {
        solver->lattice = NULL;
        return (context.work ? graph_engine_new : serial_engine_new)(&context, settings, error);
    }
    settings->polishes = solver->lattice || context.model->grid.ising;
    context.model = solver->lattice ? solver->lattice : context.model;
    solver->is_cut = context.ranks && !model_slab(context.model).ranks;
    return !solver->is_cut || bp_cut_model(&context, error)
               ? grid_engine_new(&context, settings, error)
               : NULL;
}

/* A sweep reads each table once for each of its variables. */
static double sweep_entries(const settle_model *model) {
    const grid_model *grid = &model->grid;
    if (model->kind == MODEL_GRID)
        return 2.0 * (double)grid_edges(grid) * grid->states * grid->states;
    double entries = 0;
    for (size_t factor = 0; factor < model->graph.factors; factor++)
        entries +=
            (double)graph_entries(&model->graph, factor) * graph_arity(&model->graph, factor);
    return entries;
}

static void *plan(const solver_context *context, settle_error *error) {
    bp *solver = pool_array(context->memory, bp, 1);
    if (!pool_ok(context->memory, error) ||
        !bp_settings_read(&solver->settings, context->options, error))
        return NULL;
    const settle_model *model = context->model;
    const uint32_t states = solver->states =
        model->kind == MODEL_GRID ? model->grid.states : model->graph.widest;
    if (solver->settings.start.kind == START_STATE && solver->settings.start.state >= states) {
        error_set(error, SETTLE_ERROR_INPUT,
                  "solver.init is %u, and the model's states are 0 to %u",
                  solver->settings.start.state, states - 1);
        return NULL;
    }
    bool forest = false;
    if (!model_slab(model).ranks && !is_forest(model, &forest, error))
        return NULL;
    const bool edited = bp_heed_replacements(&solver->settings, context) && context->work;
    if (forest && !solver->settings.by_rule)
        solver->goal =
            solver->settings.adaptive && !edited ? FIXED_POINT_COMPUTED : FIXED_POINT_COMPUTABLE;
    solver->model = model;
    solver->context = *context;
    solver->kernels = context->shared->kernels;
    solver->lanes =
        edited ? NULL : evaluator_new(context, write_sweeps, &solver->settings, INFINITY);
    solver->engine = choose_engine(solver, *context, error);
    if (!solver->engine)
        return NULL;
    if (!forest && small_engine_suits(context, &solver->settings, sweep_entries(model))) {
        solver->small = small_engine_new(context, &solver->settings, error);
        if (!solver->small)
            return NULL;
    }
    return pool_ok(context->memory, error) ? solver : NULL;
}

static bool is_outgrown(const engine *self) {
    return self && self->class->outgrown && self->class->outgrown(self);
}

static bool outgrown(const void *state) {
    const bp *solver = state;
    return (solver->on_grid && !suits_grid(solver)) || is_outgrown(solver->engine) ||
           is_outgrown(solver->heir);
}

/* How many sweeps it takes cannot be known. */
static bool cost(void *state, const solver_context *context, double *operations,
                 settle_error *error) {
    (void)state;
    (void)error;
    const double typical_sweeps = 100;
    *operations = sweep_entries(context->model) * typical_sweeps *
                  option_number(context->options, "restarts");
    return true;
}

static const char *const variants[] = {"schedule=auto",
                                       "engine=general",
                                       "schedule=flood",
                                       "schedule=flood,engine=general",
                                       "schedule=sweep,inertia=0.25",
                                       "schedule=partition,drop=adaptive",
                                       "schedule=partition,engine=general",
                                       "schedule=color_extract",
                                       "schedule=color_wave",
                                       "schedule=rnbp",
                                       "schedule=splash",
                                       "schedule=residual",
                                       NULL};

const solver_class bp_solver = {
    .name = "bp",
    .help = "belief propagation",
    .keys = (const key *const[]){solver_keys, task_keys, bp_keys, NULL},
    .models = BIT(MODEL_GRAPH) | BIT(MODEL_GRID),
    .tasks = BIT(TASK_MAR) | BIT(TASK_MAP) | BIT(TASK_PR),
    .extras = WANT_MESSAGES | WANT_FACTOR_MARGINALS,
    .accuracy = EXACT_ON_TREES,
    .factors = COMPACT_FACTORS,
    .follows_tables = true,
    .variants = variants,
    .splits = &bp_splitting,
    .cost = cost,
    .needs_device = needs_device,
    .narrow = bp_choose_edited_schedule,
    .plan = plan,
    .outgrown = outgrown,
    .solve = solve,
    .solve_cases = solve_cases,
};
