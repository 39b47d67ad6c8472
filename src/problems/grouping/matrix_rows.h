/* The rows of a dense matrix in an array: all of them, or one rank's. */
#ifndef SETTLE_PROBLEMS_GROUPING_MATRIX_ROWS_H
#define SETTLE_PROBLEMS_GROUPING_MATRIX_ROWS_H

#include "io/arrays/npy.h"
#include "model/interaction.h"

/* Checks `count` items from `first` on, and puts them in `out` from `at` on. */
bool matrix_rows_copy(const ndarray *square, size_t first, size_t count, reals *out, size_t at,
                      pool *owner, settle_error *error);
/* As interaction_from_dense() would make them of the whole. All ranks must call it. */
bool matrix_rows_read(interaction *out, const ndarray *square, slab rows, pool *owner,
                      matrix_losses *lost, settle_error *error);

#endif
