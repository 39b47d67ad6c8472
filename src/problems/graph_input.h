#ifndef SETTLE_PROBLEMS_GRAPH_INPUT_H
#define SETTLE_PROBLEMS_GRAPH_INPUT_H

#include "io/graphs/matrix.h"
#include "problems/problem.h"

/* An edge list from a text file, or from an array of m x 2 or m x 3 whose nodes count from 0. */
bool input_edges(const settle_model *model, const char *name, edge_columns columns,
                 matrix_file *out, pool *scratch, settle_error *error);

#endif
