/* Exact inference along an elimination order, in double precision. Each step is a clique of the
 * junction tree; only the messages over separators are stored. */
#ifndef SETTLE_SOLVERS_EXACT_JUNCTION_H
#define SETTLE_SOLVERS_EXACT_JUNCTION_H

#include "solve/answer.h"
#include "solvers/exact/junction_order.h"

/* `watch` may be NULL. If it halts the work, or Z is 0, the outputs are not meaningful. */
bool junction_map(const reduced_graph *reduced, const elimination *order, int32_t *labels,
                  monitor *watch, settle_error *error);
/* With `only_log_z`, the pass back down is left out. */
bool junction_marginals(const reduced_graph *reduced, const elimination *order, bool only_log_z,
                        marginal_set *out, monitor *watch, settle_error *error);

#endif
