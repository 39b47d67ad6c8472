#ifndef SETTLE_PROBLEMS_GROUPING_MATRIX_PICTURE_H
#define SETTLE_PROBLEMS_GROUPING_MATRIX_PICTURE_H

#include "model/interaction.h"
#include "solve/result.h"

/* "matrix.png": the listed entries of f, with the features in the order of their groups. */
bool picture_of_matrix(const interaction *f, const int32_t *labels, settle_result *result,
                       settle_error *error);

#endif
