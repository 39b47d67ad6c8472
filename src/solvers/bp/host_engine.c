#include "solvers/bp/host_engine.h"

#include "base/random.h"

static readout *reader_of(engine *base) {
    return &((host_engine *)base)->reader;
}

bool host_engine_init(host_engine *self, const engine_class *class, const solver_context *context,
                      const bp_settings *settings, settle_error *error) {
    engine_init(&self->base, class, context, settings);
    self->base.work = NULL;
    return readout_init(&self->reader, context->memory, context->model, settings->task == TASK_MAP,
                        error);
}

bool host_engine_load(engine *base, bool *feasible, settle_error *error) {
    return readout_observe(reader_of(base), feasible, error);
}

void host_engine_start(engine *base, bp_start from) {
    host_bp *host = &reader_of(base)->host;
    const reduced_graph *reduced = host->reduced;
    for (uint32_t edge = 0; edge < reduced->edges; edge++) {
        double *message = host->messages + reduced_first_value(reduced, edge);
        for (uint32_t k = 0;
             from.kind != START_WARM && k < reduced->cardinality[reduced->variable_of[edge]]; k++)
            message[k] = (from.kind != START_UNIFORM && k == from.state ? 2 : 0) +
                         (from.kind == START_RANDOM
                              ? 2.0 * random_uniform(random_bits(from.key, k), edge) - 1
                              : 0);
        host_normalise(host, reduced->variable_of[edge], message);
    }
    host_believe_all(host);
}

bool host_engine_check(engine *base, bp_findings *found, settle_error *error) {
    (void)error;
    *found = host_check(&reader_of(base)->host, base->settings->tolerance);
    return true;
}

readout *host_engine_fetch(engine *base, settle_error *error) {
    (void)error;
    return reader_of(base);
}

bool host_engine_evaluate(engine *base, double *score, settle_error *error) {
    return readout_evaluate(reader_of(base), base->watch, score, error);
}

bool host_engine_answer(engine *base, settle_error *error) {
    return readout_answer(reader_of(base), base->watch, error);
}
