/* A square matrix or a graph, from problem.file in any of its formats. */
#ifndef SETTLE_PROBLEMS_GROUPING_MATRIX_INPUT_H
#define SETTLE_PROBLEMS_GROUPING_MATRIX_INPUT_H

#include "io/graphs/matrix.h"
#include "problems/problem.h"

/* file, format and columns. */
extern const key matrix_file_keys[];

/* Into the model's pool. */
bool matrix_input_read(settle_model *model, matrix_file *out, pool *scratch, settle_error *error);
/* Makes the model's interaction of it, which takes its entries. */
bool matrix_input_use(settle_model *model, matrix_file *file, matrix_losses *lost,
                      settle_error *error);
/* "labels.csv", with the heading `name,<heading>`. */
void matrix_input_list(const matrix_file *file, const char *heading, settle_result *result);

#endif
