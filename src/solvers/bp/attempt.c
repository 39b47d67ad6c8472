#include "solvers/bp/attempt.h"

#include "base/numbers.h"
#include "solvers/bp/forest.h"
#include "solvers/bp/true_error.h"

#include <math.h>

enum {
    PATIENCE = 3000,    /* the fewest sweeps without progress after which `auto` has stalled */
    MAP_PATIENCE = 300, /* the same, without a better assignment */
    NEAR = 10,          /* tolerances from the fixed point, where a run sets out to get there */
    ROUGHLY_NEAR = 100, /* the same, where it only follows its schedule */
    FLOOR_GROWTH = 8,
    IDLE_ITERATION = 1000, /* updates that take as long as an iteration with none */
};

#define COLUMNS "iteration", "seconds", "unconverged", "max_residual", "updates"

const char *const *attempt_columns(const engine *self) {
    static const char *const plain[] = {COLUMNS, NULL};
    static const char *const measured[] = {COLUMNS, "error", NULL};
    return knows_true_error(self) ? measured : plain;
}

static void trace(attempt *run, trace_row now, bool last) {
    const engine *self = run->engine;
    const double row[] = {(double)(run->earlier_iterations + now.iteration),
                          now.seconds,
                          (double)(now.seen.unconverged * engine_unit(self)),
                          now.seen.largest,
                          (double)run->updates,
                          now.true_error};
    run->last_row = now;
    monitor_trace(self->watch, attempt_columns(self), row, last || !isnan(now.true_error));
}

static bp_tally latest(const engine *self) {
    return self->state.history[(self->state.iteration - 1) % BP_BATCH];
}

static bool seeks_map(const engine *self) {
    return self->settings->task == TASK_MAP;
}
static bool adapts_inertia(const engine *self) {
    return self->settings->adaptive;
}
static bool sweeping(const engine *self) {
    return self->settings->schedule->form == FORM_SWEEP;
}

uint32_t attempt_iterations(const attempt *run) {
    return run->closer.began ? (uint32_t)run->closer.began : run->engine->state.iteration;
}

/* A closer look may take as many as the schedule itself. */
static size_t iterations_left(const attempt *run) {
    const engine *self = run->engine;
    const size_t last = size_min(run->closer.began + self->watch->max_iterations, UINT32_MAX);
    return last - size_min(self->state.iteration, last);
}

static void record_batch(attempt *run, uint32_t first, uint32_t count, const double *true_errors) {
    const engine *self = run->engine;
    const monitor *watch = self->watch;
    for (uint32_t i = 0; i < count; i++) {
        const bp_tally seen = self->state.history[(first + i) % BP_BATCH];
        const double reached = i ? monitor_moment(watch, i - 1, count) : watch->batch_began;
        if (!run->closer.began)
            trace(run, (trace_row){first + i, reached, seen, true_errors[i]}, false);
        *(run->closer.began ? &run->closer.updates : &run->updates) +=
            seen.updates * engine_unit(self);
    }
    run->closer.iterations += run->closer.began ? count : 0;
}

/* A batch ends wherever the host has something to do, so that results do not depend on its size. */
static bool run_batch(attempt *run, settle_error *error) {
    engine *self = run->engine;
    const uint32_t first = self->state.iteration;
    size_t most = size_min(BP_BATCH, iterations_left(run));
    if (adapts_inertia(self))
        most = size_min(most, BP_WINDOW - first % BP_WINDOW);
    if (seeks_map(self))
        most = size_min(most, run->next_decode - first);
    const bool measures = knows_true_error(self) && !run->closer.began;
    double true_errors[BP_BATCH];
    for (size_t i = 0; i < BP_BATCH; i++)
        true_errors[i] = NAN;
    if ((measures &&
         !true_errors_begin(self, run->earlier_iterations, &most, true_errors, error)) ||
        !self->class->advance(self, engine_batch(self, most), error))
        return false;

    const uint32_t count = self->state.iteration - first;
    monitor_batch_done(self->watch, count);
    if (measures && !true_errors_end(self, first, true_errors, error))
        return false;
    record_batch(run, first, count, true_errors);
    if (first == 0) /* a warm start goes on from residuals that have already fallen */
        run->progress.first_residual = run->warm ? 1 : self->state.history[0].largest;
    return true;
}

static uint32_t failures(const bp_findings *found) {
    return found->messages.moving + found->beliefs.unconverged;
}

static uint32_t unconverged(const attempt *run) {
    return run->found.messages.unconverged ? run->found.messages.unconverged
                                           : failures(&run->found);
}

double attempt_unconverged(const attempt *run) {
    const engine *self = run->engine;
    return (double)(engine_unit(self) *
                    (run->is_over ? unconverged(run) : latest(self).unconverged));
}

bool attempt_is_far(const attempt *run) {
    const bp_settings *settings = run->engine->settings;
    const bool aimed = run->goal != FIXED_POINT_UNKNOWN || bp_follows_drift(settings);
    return run->distance > (aimed ? NEAR : ROUGHLY_NEAR) * (double)settings->tolerance;
}

static bool must_lower_floor(const attempt *run) {
    return run->found.floor_binds && run->engine->step.log_floor > run->engine->lowest_floor;
}

/* Whether what still moves is rounding. `auto` knows, once nothing moves or a whole window has
 * gone by with no drift. */
static bool at_rest(const attempt *run) {
    const engine *self = run->engine;
    if (!bp_follows_drift(self->settings))
        return bp_is_fine(self->settings, run->found.beliefs.largest);
    const uint32_t window_end = self->state.iteration / BP_WINDOW * BP_WINDOW,
                   first_pass = run->progress.first_pass;
    return (latest(self).moving == 0 && bp_is_fine(self->settings, latest(self).largest)) ||
           (first_pass > 0 && window_end >= first_pass + BP_WINDOW &&
            self->state.last_drift < window_end);
}

/* Tests every message and belief; if all pass, finds the distance to the fixed point too. */
static bool full_check(attempt *run, settle_error *error) {
    engine *self = run->engine;
    run->distance = NAN;
    if (!self->class->check(self, &run->found, error))
        return false;
    if (failures(&run->found) > 0 || must_lower_floor(run))
        return true;
    if (run->goal == FIXED_POINT_COMPUTABLE) {
        readout *reader = self->class->fetch(self, error);
        return reader && forest_distance(&reader->host, &run->distance, error);
    }
    /* With loops, the beliefs of min-sum only suggest an assignment, which is judged by its score.
     */
    run->distance = seeks_map(self)
                        ? 0
                        : convergence_distance(&run->progress, self->state.iteration, &run->found,
                                               1 + self->leap, at_rest(run));
    return true;
}

/* After a check that passed: whether changes below the tolerance may yet add up. */
static bool may_drift(const attempt *run) {
    const engine *self = run->engine;
    if (run->goal != FIXED_POINT_UNKNOWN)
        return attempt_is_far(run);
    if (seeks_map(self) || at_rest(run))
        return false;
    if (!bp_follows_drift(self->settings))
        return !convergence_rate_is_known(&run->progress, &run->found);
    return !bp_is_fine(self->settings, run->found.beliefs.largest) ||
           attempt_is_far(run); /* a slow drift can hide under a fast one */
}

/* Lets the engine go on until a check is worth its cost again. */
static void resume(attempt *run) {
    const uint32_t iteration = run->engine->state.iteration;
    const uint32_t wait = run->progress.first_pass ? 2 + iteration / 8 : 1 + iteration / 32;
    engine_resume(run->engine, sweeping(run->engine) ? iteration + wait : 0);
    run->engine->wake_all |= !sweeping(run->engine); /* a check has overwritten the candidates */
}

/* From the last full check. */
static bool end_trace(attempt *run, settle_error *error) {
    engine *self = run->engine;
    const bp_tally last = {sweeping(self) ? unconverged(run) : run->found.messages.unconverged,
                           .largest = run->found.messages.largest};
    trace_row row = {self->state.iteration, monitor_seconds(self->watch), last, NAN};
    if (knows_true_error(self) && !measure_true_error(self, &row.true_error, error))
        return false;
    trace(run, row, true);
    return true;
}

/* Whether the schedule is still at work, though its last iteration met no large residual. */
static bool needs_time(const attempt *run) {
    const bp_tally last = latest(run->engine);
    if (sweeping(run->engine))
        return last.moving > 0;
    return !run->closer.began && run->found.messages.unconverged > 0 && last.updates > 0 &&
           last.largest > 0;
}

static void begin_closer_look(attempt *run) {
    run->closer.began = run->engine->state.iteration;
    run->engine->step.strict = true;
}

/* The schedule found nothing left to do, and the full check disagrees. Returns false if the
 * schedule cannot be made to see more. */
static bool look_closer(attempt *run) {
    engine *self = run->engine;
    bp_step *step = &self->step;
    float *limit = sweeping(self) ? &step->threshold : &step->tolerance;
    if (failures(&run->found) == 0 && must_lower_floor(run))
        step->log_floor = fmaxf(FLOOR_GROWTH * step->log_floor, self->lowest_floor);
    else if (needs_time(run))
        return true;
    else if (!sweeping(self) && !run->closer.began)
        begin_closer_look(run);
    else if (*limit > self->settings->fine_tolerance / 100)
        *limit /= 2;
    else
        return false;
    self->wake_all = true;
    return true;
}

/* An iteration that finds nothing unconverged has missed the residuals of messages that sleep. It
 * has updated none, so the full check has seen the same messages. */
static void complete_last_row(attempt *run) {
    if (run->closer.began || !run->engine->settings->schedule->skips_converged)
        return;
    run->last_row.seen.largest = run->found.messages.largest;
    trace(run, run->last_row, false);
}

/* The engine has halted, with no residual above its tolerance. It stays so if the run is over. */
static bool review(attempt *run, settle_error *error) {
    engine *self = run->engine;
    const bool plainly_drifting = bp_follows_drift(self->settings) && run->progress.first_pass &&
                                  !at_rest(run) &&
                                  !bp_is_fine(self->settings, latest(self).largest);
    if (!plainly_drifting) {
        const uint64_t began = run->closer.began;
        if (!full_check(run, error))
            return false;
        complete_last_row(run);
        run->status = !isnan(run->distance) && !may_drift(run) ? SETTLE_CONVERGED : SETTLE_STALLED;
        if (run->status == SETTLE_CONVERGED || !look_closer(run))
            return true;
        if (run->closer.began != began && !end_trace(run, error))
            return false;
    }
    resume(run);
    return true;
}

/* Decoding a grid costs about as much as updating all its messages. Where few of many still move,
 * it waits for that much work, though never so long that the run could seem to have stalled. */
static uint32_t decoding_interval(const engine *self) {
    const size_t iteration = self->state.iteration, usual = size_max(5, iteration / 8);
    if (self->model->kind != MODEL_GRID)
        return (uint32_t)usual;
    const size_t work = latest(self).updates * engine_unit(self) + IDLE_ITERATION,
                 longest = size_min(20 + 3 * iteration, MAP_PATIENCE / 3);
    return (uint32_t)size_max(usual, size_min(self->message_count / work, longest));
}

static bool decode(attempt *run, settle_error *error) {
    const uint32_t iteration = run->engine->state.iteration;
    const double before = run->score;
    if (!run->engine->class->evaluate(run->engine, &run->score, error))
        return false;
    if (run->score > before)
        run->last_progress = iteration;
    run->next_decode = iteration + decoding_interval(run->engine);
    return true;
}

static bool beats_snapshot(const attempt *run) {
    const bp_tally now = latest(run->engine);
    return !run->saved_at || now.unconverged < run->best.unconverged ||
           (now.unconverged == run->best.unconverged && now.largest < run->best.largest);
}

/* Copying costs about as much as updating every message, so it waits for that much work. */
static void save_if_best(attempt *run) {
    engine *self = run->engine;
    if (!beats_snapshot(run) || run->updates - run->saved_at < self->message_count)
        return;
    self->class->save(self, BEST_OF_START);
    run->saved_at = run->updates;
    run->best = latest(self);
}

/* At the end of a window of `auto`. */
static bool has_stalled(attempt *run) {
    const bp_state *state = &run->engine->state;
    if (seeks_map(run->engine))
        return state->iteration - run->last_progress > size_max(MAP_PATIENCE, run->last_progress);
    const bp_tally now = latest(run->engine);
    save_if_best(run);
    if (now.unconverged < 0.9 * run->mark.unconverged ||
        now.largest < (now.unconverged ? 0.5F : 0.9F) * run->mark.largest) {
        run->mark.unconverged = (uint32_t)size_min(run->mark.unconverged, now.unconverged);
        run->mark.largest = fminf(run->mark.largest, now.largest);
        run->last_progress = state->iteration;
    }
    /* News that is crossing a long model leaves the counts as they are. */
    const bool travelling = now.unconverged > 0 && state->last_drift == state->iteration &&
                            state->iteration - state->last_oscillation >= PATIENCE;
    return !travelling && state->iteration - run->last_progress >
                              size_max(PATIENCE, 2 * (size_t)run->last_progress);
}

static void stop(attempt *run, settle_status status) {
    run->status = status;
    run->is_over = true;
}

void attempt_begin(attempt *run) {
    run->mark = (bp_tally){.unconverged = UINT32_MAX, .largest = INFINITY};
    run->progress.resolution = run->engine->settings->fine_tolerance;
    run->score = -INFINITY;
    run->closer.began = 0;
    run->next_decode = decoding_interval(run->engine);
}

bool attempt_advance(attempt *run, settle_error *error) {
    engine *self = run->engine;
    if (self->watch->halted || iterations_left(run) == 0) {
        stop(run, self->watch->halted ? self->watch->cause : SETTLE_ITERATION_LIMIT);
        return true;
    }
    const double closer_since = run->closer.began ? monitor_seconds(self->watch) : NAN;
    if (!run_batch(run, error) || (self->state.halted && !review(run, error)))
        return false;
    if (!isnan(closer_since))
        run->closer.seconds += monitor_seconds(self->watch) - closer_since;
    const uint32_t iteration = self->state.iteration;
    run->is_over = self->state.halted;
    if (run->is_over)
        return true;
    if (seeks_map(self) && iteration == run->next_decode && !decode(run, error))
        return false;
    if (adapts_inertia(self) && iteration % BP_WINDOW == 0 && has_stalled(run)) {
        if (!beats_snapshot(run))
            self->class->restore(self, BEST_OF_START);
        stop(run, SETTLE_STALLED);
    }
    return true;
}

bool attempt_end(attempt *run, settle_error *error) {
    if (run->status != SETTLE_CONVERGED && !full_check(run, error))
        return false;
    if (!isnan(run->distance) && !attempt_is_far(run))
        run->status = SETTLE_CONVERGED;
    if (!run->closer.began && !end_trace(run, error))
        return false;
    run->earlier_iterations += attempt_iterations(run);
    return true;
}

void attempt_transfer(attempt *run, checkpoint *file) {
    _Static_assert(sizeof run->status == 4 && sizeof run->found == 36,
                   "these are part of the checkpoint's format");
    checkpoint_flag(file, &run->warm);
    checkpoint_flag(file, &run->is_over);
    checkpoint_value(file, run->earlier_iterations);
    checkpoint_value(file, run->updates);
    checkpoint_value(file, run->status);
    checkpoint_value(file, run->found);
    checkpoint_value(file, run->distance);
    checkpoint_value(file, run->score);
    checkpoint_value(file, run->progress.resolution);
    checkpoint_value(file, run->progress.first_residual);
    checkpoint_value(file, run->progress.first_pass);
    checkpoint_value(file, run->progress.first_step);
    checkpoint_value(file, run->best);
    checkpoint_value(file, run->mark);
    checkpoint_value(file, run->last_progress);
    checkpoint_value(file, run->next_decode);
    checkpoint_value(file, run->saved_at);
}
