/* The f between blocks of features. */
#ifndef SETTLE_SOLVERS_CLM_COARSENING_H
#define SETTLE_SOLVERS_CLM_COARSENING_H

#include "base/buckets.h"
#include "model/interaction.h"

/* Sums the listed entries of each block's rows by the block of their column, on all cores. `out`
 * has its features, and room in `first_entry`. Its rows are in no order of column, and may list one
 * several times. Returns false if memory ran out. */
bool coarsen_entries(const interaction *f, const buckets *blocks, const int32_t *block_of,
                     interaction *out, pool *owner);

#endif
