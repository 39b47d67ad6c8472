/* `auto` on a small model, by sweeps on the host. That spares it the compiling of kernels.
 *
 * The sweeps are a device's, colour by colour, but have no inertia. So this engine takes only a
 * solve that settles before a device would add any, and then finds the same fixed point. */
#ifndef SETTLE_SOLVERS_BP_SMALL_ENGINE_H
#define SETTLE_SOLVERS_BP_SMALL_ENGINE_H

#include "solvers/bp/engine.h"

/* `entries` are those that a sweep reads. */
bool small_engine_suits(const solver_context *context, const bp_settings *settings, double entries);
engine *small_engine_new(const solver_context *context, const bp_settings *settings,
                         settle_error *error);
/* Whether it takes the solve, which it finds out by a trial. It must be loaded, and feasible. */
bool small_engine_settles(engine *base, bool warm);

#endif
