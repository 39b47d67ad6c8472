/* One rank's rows of a dense matrix in a .npy file. */
#ifndef SETTLE_PROBLEMS_MATRIX_ROWS_H
#define SETTLE_PROBLEMS_MATRIX_ROWS_H

#include "io/npy.h"
#include "model/interaction.h"

/* As interaction_from_dense() would make them of the whole. All ranks must call it. */
bool matrix_rows_read(interaction *out, const ndarray *square, slab rows, pool *owner,
                      matrix_losses *lost, settle_error *error);

#endif
