/* `auto` on a forest: its one iteration is the two passes of forest.h, in double precision. */
#include "solvers/bp/engine.h"

#include "solvers/bp/forest.h"

typedef struct {
    engine base;
    readout reader;
} forest_engine;

static readout *fetch(engine *base, settle_error *error) {
    (void)error;
    return &((forest_engine *)base)->reader;
}

static bool load(engine *base, bool *feasible, settle_error *error) {
    return readout_observe(fetch(base, error), feasible, error);
}

static void start(engine *base, bp_start from) {
    (void)from; /* no start could change the answer */
    fetch(base, NULL)->exact = false;
}

static bool advance(engine *base, uint32_t count, settle_error *error) {
    (void)count;
    readout *reader = fetch(base, error);
    const bp_tally seen = {.unconverged = reader->reduced.edges, .updates = reader->reduced.edges};
    if (!forest_pass(&reader->host, base->watch, error))
        return false;
    base->state.history[base->state.iteration++] = seen;
    base->state.halted = reader->exact = !base->watch->halted;
    return true;
}

static bool check(engine *base, bp_findings *found, settle_error *error) {
    readout *reader = fetch(base, error);
    *found =
        reader->exact ? (bp_findings){0} : host_check(&reader->host, base->settings->tolerance);
    return true;
}

static bool evaluate(engine *base, double *score, settle_error *error) {
    return readout_evaluate(fetch(base, error), base->watch, score, error);
}

static bool answer(engine *base, settle_error *error) {
    return readout_answer(fetch(base, error), base->watch, error);
}

static const engine_class forest_class = {.load = load,
                                          .start = start,
                                          .advance = advance,
                                          .check = check,
                                          .fetch = fetch,
                                          .evaluate = evaluate,
                                          .answer = answer};

engine *forest_engine_new(const solver_context *context, const bp_settings *settings,
                          settle_error *error) {
    forest_engine *self = pool_array(context->memory, forest_engine, 1);
    if (!pool_ok(context->memory, error) ||
        !readout_init(&self->reader, context->memory, context->model, settings->task == TASK_MAP,
                      error))
        return NULL;
    engine_init(&self->base, &forest_class, context, settings);
    self->base.work = NULL;
    return &self->base;
}
