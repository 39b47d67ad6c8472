/* Adds many factors of one kind and shape to a graph, and changes tables in place. Both check all
 * that they are given before they change anything. */
#ifndef SETTLE_MODEL_FACTOR_BATCH_H
#define SETTLE_MODEL_FACTOR_BATCH_H

#include "model/factor_graph.h"
#include "settle/model.h"

bool graph_add_batch(factor_graph *graph, const settle_factors *given, settle_error *error);
bool graph_set_entries(factor_graph *graph, size_t first, const double *values, size_t count,
                       bool logs, settle_error *error);

/* The entries of each table, for any kind but rows; 0 if the factors are such as will be refused.
 */
size_t batch_table_size(const factor_graph *graph, const settle_factors *given);
const char *factor_kind_name(factor_kind kind);

#endif
