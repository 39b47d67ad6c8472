/* Large-neighbourhood search: hard constraints tie variables together, so that no single change is
 * feasible, and a block of them must move at once. */
#ifndef SETTLE_SOLVERS_MAP_POLISH_H
#define SETTLE_SOLVERS_MAP_POLISH_H

#include "model/reduced_graph.h"
#include "solve/monitor.h"

/* Solves small neighbourhoods exactly, with the rest held, for a bounded amount of work. */
bool polish_by_blocks(const reduced_graph *reduced, int32_t *labels, monitor *watch,
                      settle_error *error);

#endif
