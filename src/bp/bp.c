/* Runs an engine until it settles, from one start or several. */
#include "bp/bp.h"

#include "base/numbers.h"
#include "base/random.h"
#include "bp/engine.h"
#include "bp/grid_plan.h"

#include <math.h>

enum {
    PATIENCE = 3000,    /* the fewest sweeps without progress after which `auto` has stalled */
    MAP_PATIENCE = 300, /* the same, without a better assignment */
};

typedef struct {
    bp_settings settings;
    engine *engine;
    uint32_t states; /* of the widest variable */
    bool on_grid, has_messages;
} bp;

/* One start. */
typedef struct {
    engine *engine;
    monitor *watch;
    uint64_t earlier_iterations, updates; /* these two run on over all starts */
    settle_status status;
    bp_tally checked; /* by the last full check */
    bp_tally best;    /* at the end of any window */
    bp_tally mark;    /* what progress is measured against */
    double score;
    uint32_t last_progress, next_decode;
    bool shelved;
} attempt;

static const char *const trace_columns[] = {"iteration",    "seconds", "unconverged",
                                            "max_residual", "updates", NULL};

static void trace(attempt *run, uint32_t iteration, double seconds, bp_tally seen, bool last) {
    const double row[] = {(double)(run->earlier_iterations + iteration), seconds, seen.unconverged,
                          seen.largest, (double)run->updates};
    monitor_trace(run->watch, trace_columns, row, last);
}

static bp_tally latest(const engine *self) {
    return self->state.history[(self->state.iteration - 1) % BP_BATCH];
}

static bool decoding(const engine *self) {
    return self->settings->task == TASK_MAP;
}
static bool climbing(const engine *self) {
    return self->settings->inertia < 0;
}

/* A batch ends wherever the host has something to do, so that results do not depend on its size. */
static bool run_batch(attempt *run, settle_error *error) {
    engine *self = run->engine;
    const uint32_t first = self->state.iteration;
    size_t most = size_min(BP_BATCH, run->watch->max_iterations - first);
    if (climbing(self))
        most = size_min(most, BP_WINDOW - first % BP_WINDOW);
    if (decoding(self))
        most = size_min(most, run->next_decode - first);
    if (!self->class->advance(self, monitor_batch(run->watch, most), error))
        return false;

    const uint32_t count = self->state.iteration - first;
    monitor_batch_done(run->watch, count);
    for (uint32_t i = 0; i < count; i++) {
        const bp_tally seen = self->state.history[(first + i) % BP_BATCH];
        trace(run, first + i, monitor_moment(run->watch, i, count), seen, false);
        run->updates += seen.updates;
    }
    return true;
}

static bool full_check(attempt *run, settle_error *error) {
    if (!run->engine->class->check(run->engine, &run->checked, error))
        return false;
    if (run->checked.unconverged == 0)
        run->checked.unconverged = run->checked.moving;
    if (run->checked.moving == 0)
        run->status = SETTLE_CONVERGED;
    return true;
}

/* The schedule found nothing left to do, and the full check disagrees. */
static void look_closer(attempt *run) {
    engine *self = run->engine;
    const uint32_t iteration = self->state.iteration;
    if (self->settings->schedule->form != FORM_SWEEP) {
        self->step.strict = self->wake_all = true;
        engine_resume(self, 0);
        return;
    }
    if (latest(self).moving == 0) {
        self->step.threshold /= 2;
        self->wake_all = true;
    }
    engine_resume(self, iteration + 1 + iteration / 32);
}

static bool decode(attempt *run, settle_error *error) {
    const uint32_t iteration = run->engine->state.iteration;
    const double before = run->score;
    if (!run->engine->class->evaluate(run->engine, &run->score, error))
        return false;
    if (run->score > before)
        run->last_progress = iteration;
    run->next_decode = iteration + (uint32_t)size_max(5, iteration / 8);
    return true;
}

/* At the end of a window of `auto`: shelves the best state, and says whether the run
 * has stalled. */
static bool has_stalled(attempt *run) {
    engine *self = run->engine;
    const uint32_t iteration = self->state.iteration;
    if (decoding(self))
        return iteration - run->last_progress > size_max(MAP_PATIENCE, run->last_progress);
    const bp_tally now = latest(self);
    if (!run->shelved || now.unconverged < run->best.unconverged ||
        (now.unconverged == run->best.unconverged && now.largest < run->best.largest)) {
        self->class->shelve(self, SHELF_START, false);
        run->shelved = true;
        run->best = now;
    }
    if (now.unconverged < 0.9 * run->mark.unconverged || now.largest < 0.5F * run->mark.largest) {
        run->mark.unconverged = (uint32_t)size_min(run->mark.unconverged, now.unconverged);
        run->mark.largest = fminf(run->mark.largest, now.largest);
        run->last_progress = iteration;
    }
    return iteration - run->last_progress > size_max(PATIENCE, 2 * (size_t)run->last_progress);
}

static bool iterate(attempt *run, settle_error *error) {
    engine *self = run->engine;
    while (self->state.iteration < run->watch->max_iterations) {
        if (!run_batch(run, error))
            return false;
        const uint32_t iteration = self->state.iteration;
        if (self->state.halted) {
            if (!full_check(run, error))
                return false;
            if (run->status == SETTLE_CONVERGED)
                return true;
            look_closer(run);
        }
        if (decoding(self) && iteration == run->next_decode && !decode(run, error))
            return false;
        if (climbing(self) && iteration % BP_WINDOW == 0 && has_stalled(run)) {
            if (run->shelved)
                self->class->shelve(self, SHELF_START, true);
            run->status = SETTLE_STALLED;
            break;
        }
        if (!monitor_go_on(run->watch, run->earlier_iterations + iteration, "unconverged",
                           latest(self).unconverged)) {
            run->status = run->watch->halt;
            break;
        }
    }
    return full_check(run, error);
}

/* A fixed point beats any state that is not one; then the lower free energy wins. */
static bool improves(const attempt *run, const attempt *best) {
    const bool settled = run->status == SETTLE_CONVERGED;
    if (decoding(run->engine) && run->score != best->score)
        return run->score > best->score;
    return settled != (best->status == SETTLE_CONVERGED) ? settled : run->score > best->score;
}

/* Independent noise seldom tips a whole ferromagnet over, so every other restart also leans all
 * messages toward one state, each state in turn. */
static bp_start restart_for(const bp *solver, uint32_t index) {
    return (bp_start){.kind = START_RANDOM,
                      .state = index % 2 ? index / 2 % solver->states : UINT32_MAX};
}

/* Turns a grid's marks into the same count as `unconverged`: of large residuals, while there are
 * any. */
static void count_marks(settle_result *result) {
    const settle_array *array = settle_result_array(result, "unconverged");
    const size_t sites = array ? array_items(array) : 0;
    float *marks = array ? array->data : NULL;
    bool large = false;
    for (size_t i = 0; i < sites; i++)
        large |= (int)marks[i] % BP_EITHER > 0;
    for (size_t i = 0; i < sites; i++)
        marks[i] = large ? fmodf(marks[i], BP_EITHER) : marks[i] / BP_EITHER;
}

static bool solve(void *state, monitor *watch, bool warm, settle_error *error) {
    bp *solver = state;
    engine *self = solver->engine;
    const bp_settings *settings = &solver->settings;
    settle_result *result = watch->result;
    bool feasible = true, at_top = false;
    self->watch = watch;
    if (!self->class->load(self, &feasible, error))
        return false;

    attempt run = {0}, best = {.status = SETTLE_CONTRADICTION};
    const bool shelving = settings->restarts > 1 && !decoding(self);
    for (uint32_t index = 0; feasible && index < settings->restarts && !watch->halt; index++) {
        const bp_start first =
            warm && solver->has_messages ? (bp_start){.kind = START_WARM} : settings->start;
        engine_begin(self, index ? restart_for(solver, index) : first,
                     index ? random_bits(settings->seed, index) : settings->seed);
        run = (attempt){self,
                        watch,
                        run.earlier_iterations,
                        run.updates,
                        SETTLE_ITERATION_LIMIT,
                        .mark = {.unconverged = UINT32_MAX, .largest = INFINITY},
                        .score = -INFINITY,
                        .next_decode = 5};
        if (!iterate(&run, error))
            return false;
        trace(&run, self->state.iteration, monitor_seconds(watch), run.checked, true);
        run.earlier_iterations += self->state.iteration;
        if ((shelving || decoding(self)) && !self->class->evaluate(self, &run.score, error))
            return false;
        if (index == 0 || improves(&run, &best)) {
            best = run;
            at_top = self->state.at_top;
            if (shelving)
                self->class->shelve(self, SHELF_ALL, false);
        }
        if (index + 1 < settings->restarts)
            monitor_go_on(watch, run.earlier_iterations, "unconverged", run.checked.unconverged);
    }

    result->status = watch->halt == SETTLE_INTERRUPTED ? SETTLE_INTERRUPTED : best.status;
    result_set(result, "iterations", (double)run.earlier_iterations);
    result_set(result, "unconverged", feasible ? (double)best.checked.unconverged : NAN);
    result_set(result, "max_residual", feasible ? best.checked.largest : NAN);
    result_set(result, "updates", (double)run.updates);
    result_set(result, decoding(self) ? "log10_score" : "log10_z", -INFINITY);
    result_set_text(result, "answer", "approximate");
    solver->has_messages = feasible;
    if (!feasible)
        return true;
    if (at_top && !decoding(self))
        result_warn(
            result,
            "some variables needed the most inertia there is: the model is strongly frustrated "
            "there, and BP's marginals may be far from the true ones");
    if (shelving)
        self->class->shelve(self, SHELF_ALL, true);
    if ((shelving && !self->class->check(self, &run.checked, error)) ||
        !self->class->answer(self, error))
        return false;
    count_marks(result);
    return true;
}

static bool needs_device(const settle_options *options) {
    return !option_is(options, "schedule", "residual");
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
    solver->on_grid = grid_suits(model, &solver->settings);
    if (solver->on_grid)
        solver->engine = grid_engine_new(context, &solver->settings, error);
    else if (context->work)
        solver->engine = graph_engine_new(context, &solver->settings, error);
    else
        solver->engine = serial_engine_new(context, &solver->settings, error);
    return solver->engine ? solver : NULL;
}

static bool outgrown(const void *state) {
    const bp *solver = state;
    return solver->on_grid && !grid_suits(solver->engine->model, &solver->settings);
}

const solver_class bp_solver = {
    .name = "bp",
    .keys = (const key *const[]){solver_keys, task_keys, bp_keys, NULL},
    .models = 1U << MODEL_GRAPH | 1U << MODEL_GRID,
    .needs_device = needs_device,
    .plan = plan,
    .outgrown = outgrown,
    .solve = solve,
};
