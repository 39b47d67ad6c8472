/* Which models BP splits among ranks: a grid into slabs, and any other by its graph. */
#ifndef SETTLE_SOLVERS_BP_SPLITTING_H
#define SETTLE_SOLVERS_BP_SPLITTING_H

#include "solve/solver.h"

extern const splitting bp_splitting;

/* Puts this rank's slab in place of the context's whole grid. */
bool bp_cut_model(solver_context *context, settle_error *error);

#endif
