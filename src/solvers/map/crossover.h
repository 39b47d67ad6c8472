/* The best of two assignments. The variables on which they differ fall into groups that share no
 * factor, and each group can come from whichever serves it better. */
#ifndef SETTLE_SOLVERS_MAP_CROSSOVER_H
#define SETTLE_SOLVERS_MAP_CROSSOVER_H

#include "views/reduced_graph.h"

/* Changes `labels` so that they score at least as well as both did. */
bool crossover_assignments(const reduced_graph *reduced, int32_t *labels, const int32_t *other,
                           settle_error *error);

#endif
