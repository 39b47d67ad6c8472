/* `auto` on a forest: its one iteration is the two passes of forest.h, in double precision. */
#include "solvers/bp/forest.h"
#include "solvers/bp/host_engine.h"

static void start(engine *base, bp_start from) {
    (void)from; /* no start could change the answer */
    host_engine_fetch(base, NULL)->exact = false;
}

static bool advance(engine *base, uint32_t count, settle_error *error) {
    (void)count;
    readout *reader = host_engine_fetch(base, error);
    const bp_tally seen = {.unconverged = reader->reduced.edges, .updates = reader->reduced.edges};
    if (!forest_pass(&reader->host, base->watch, error))
        return false;
    base->state.history[base->state.iteration++] = seen;
    base->state.halted = reader->exact = !base->watch->halted;
    return true;
}

static bool check(engine *base, bp_findings *found, settle_error *error) {
    readout *reader = host_engine_fetch(base, error);
    *found =
        reader->exact ? (bp_findings){0} : host_check(&reader->host, base->settings->tolerance);
    return true;
}

static const engine_class forest_class = {.load = host_engine_load,
                                          .start = start,
                                          .advance = advance,
                                          .check = check,
                                          .fetch = host_engine_fetch,
                                          .evaluate = host_engine_evaluate,
                                          .answer = host_engine_answer};

engine *forest_engine_new(const solver_context *context, const bp_settings *settings,
                          settle_error *error) {
    host_engine *self = pool_array(context->memory, host_engine, 1);
    return pool_ok(context->memory, error) &&
                   host_engine_init(self, &forest_class, context, settings, error)
               ? &self->base
               : NULL;
}
