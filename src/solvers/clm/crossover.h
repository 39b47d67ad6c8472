/* Partition crossover (Tinos, Whitley and Chicano 2015). The features on which two groupings differ
 * fall into components that f does not join, so each component can take the better of the two. */
#ifndef SETTLE_SOLVERS_CLM_CROSSOVER_H
#define SETTLE_SOLVERS_CLM_CROSSOVER_H

#include "model/interaction.h"

/* Leaves `labels` no worse than either. An f with an offset joins all, and nothing is done. */
bool crossover_groupings(const interaction *f, int32_t *labels, const int32_t *rival,
                         settle_error *error);

#endif
