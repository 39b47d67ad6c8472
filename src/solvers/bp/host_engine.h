/* What the engines on the host share. Their messages are those of a readout. */
#ifndef SETTLE_SOLVERS_BP_HOST_ENGINE_H
#define SETTLE_SOLVERS_BP_HOST_ENGINE_H

#include "solvers/bp/engine.h"

typedef struct {
    engine base;
    readout reader;
} host_engine;

bool host_engine_init(host_engine *self, const engine_class *class, const solver_context *context,
                      const bp_settings *settings, settle_error *error);

/* Members of an engine_class. */
bool host_engine_load(engine *base, bool *feasible, settle_error *error);
void host_engine_start(engine *base, bp_start from);
bool host_engine_check(engine *base, bp_findings *found, settle_error *error);
readout *host_engine_fetch(engine *base, settle_error *error);
bool host_engine_evaluate(engine *base, double *score, settle_error *error);
bool host_engine_answer(engine *base, settle_error *error);

#endif
