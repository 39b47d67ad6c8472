#include "solvers/bp/starts.h"

#include "base/random.h"

static bool seeks_map(const starts *self) {
    return self->engine->settings->task == TASK_MAP;
}

static bool compares_fixed_points(const starts *self) {
    return self->engine->settings->restarts > 1 && !seeks_map(self);
}

/* A fixed point beats any state that is not one; then the lower free energy wins. */
static bool improves(const starts *self) {
    const attempt *run = &self->run, *best = &self->best;
    const bool settled = run->status == SETTLE_CONVERGED;
    if (seeks_map(self) && run->score != best->score)
        return run->score > best->score;
    return settled != (best->status == SETTLE_CONVERGED) ? settled : run->score > best->score;
}

/* Independent noise seldom tips a whole ferromagnet over, so every other restart also leans all
 * messages toward one state, each state in turn. A start past the restarts is uniform on the finest
 * grid itself. */
static bp_start next_start(const starts *self) {
    const bp_settings *settings = self->engine->settings;
    const uint32_t index = self->index;
    if (index == 0)
        return self->warm ? (bp_start){.kind = START_WARM} : settings->start;
    if (index == settings->restarts)
        return (bp_start){.kind = START_STATE, .state = UINT32_MAX};
    return (bp_start){.kind = START_RANDOM,
                      .state = index % 2 ? index / 2 % self->states : UINT32_MAX};
}

static void begin(starts *self) {
    const uint32_t seed = self->engine->settings->seed;
    engine_begin(self->engine, next_start(self),
                 self->index ? random_bits(seed, self->index) : seed);
    self->run = (attempt){.engine = self->engine,
                          .goal = self->goal,
                          .warm = self->warm && self->index == 0,
                          .earlier_iterations = self->run.earlier_iterations,
                          .updates = self->run.updates,
                          .closer = self->run.closer};
    attempt_begin(&self->run);
    self->under_way = true;
}

static bool end(starts *self, settle_error *error) {
    engine *used = self->engine;
    attempt *run = &self->run;
    const bool first = self->index == 0;
    if (!attempt_end(run, error) || ((compares_fixed_points(self) || seeks_map(self)) &&
                                     !used->class->evaluate(used, &run->score, error)))
        return false;
    if (first || improves(self)) {
        self->best = *run;
        self->frustrated = used->state.frustrated;
        if (compares_fixed_points(self))
            used->class->save(used, BEST_OF_ALL);
    }
    self->count += first && used->doubts_its_start && !self->warm &&
                   used->settings->start.kind == START_UNIFORM &&
                   run->status != SETTLE_ITERATION_LIMIT;
    self->index++;
    self->under_way = false;
    return true;
}

static void transfer(void *state, checkpoint *file) {
    starts *self = state;
    monitor *watch = self->engine->watch;
    checkpoint_value(file, self->index);
    checkpoint_value(file, self->count);
    checkpoint_flag(file, &self->under_way);
    checkpoint_flag(file, &self->frustrated);
    attempt_transfer(&self->run, file);
    attempt_transfer(&self->best, file);
    monitor_transfer(watch, attempt_columns(self->engine), PLAIN_COLUMNS, file);
    engine_transfer(self->engine, file);
    if (!checkpoint_is_at_end(file))
        checkpoint_value(file, self->run.closer);
    if (!checkpoint_is_at_end(file))
        monitor_transfer_rest(watch, attempt_columns(self->engine), PLAIN_COLUMNS, file);
    if (!checkpoint_is_at_end(file) &&
        (self->engine->settings->remembers || self->engine->has_momentum))
        self->engine->class->transfer_pasts(self->engine, file);
}

static uint64_t iterations_so_far(const starts *self) {
    return self->run.earlier_iterations + (self->under_way ? attempt_iterations(&self->run) : 0);
}

/* Between two batches, or two starts. */
static bool report(starts *self, settle_error *error) {
    engine *used = self->engine;
    monitor *watch = used->watch;
    monitor_go_on(watch, iterations_so_far(self) + self->run.closer.iterations,
                  self->run.closer.began ? "closer look, unconverged" : "unconverged",
                  attempt_unconverged(&self->run));
    if (!watch->must_save || !used->class->transfer)
        return true;
    const bool ok = checkpoint_save(watch->checkpoints, used->ranks, transfer, self,
                                    &watch->result->warnings, error);
    watch->saved_at = monitor_seconds(watch);
    return ok;
}

bool starts_run(starts *self, settle_error *error) {
    engine *used = self->engine;
    const monitor *watch = used->watch;
    self->count = used->settings->restarts;
    self->run = self->best = (attempt){.engine = used, .goal = self->goal};
    if (used->class->transfer &&
        !checkpoint_load(watch->checkpoints, used->ranks, transfer, self, error))
        return false;
    if (iterations_so_far(self) > 0)
        result_set(watch->result, FIELD_RESUMED_AT, (double)iterations_so_far(self));
    do {
        if (!self->under_way)
            begin(self);
        while (!self->run.is_over)
            if (!attempt_advance(&self->run, error) || (!self->run.is_over && !report(self, error)))
                return false;
        if (!end(self, error) ||
            (self->index < self->count && !watch->halted && !report(self, error)))
            return false;
    } while (self->index < self->count && !watch->halted);
    self->best.earlier_iterations = self->run.earlier_iterations;
    self->best.updates = self->run.updates;
    self->best.closer = self->run.closer;
    if (!compares_fixed_points(self))
        return true;
    used->class->restore(used, BEST_OF_ALL);
    return used->class->check(used, &self->run.found, error); /* for the map of failures */
}
