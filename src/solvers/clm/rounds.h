/* The method `anneal` as a whole. With no `effort` it is one round. Under `effort`, rounds of
 * growing length follow, until several have found the same best Q or the budget is spent. */
#ifndef SETTLE_SOLVERS_CLM_ROUNDS_H
#define SETTLE_SOLVERS_CLM_ROUNDS_H

#include "solvers/clm/dynamics.h"

bool rounds_plan(clm *self, const solver_context *context, settle_error *error);
/* Sets the result's status. */
bool rounds_run(clm *self, monitor *watch, grouping *out, settle_error *error);

#endif
