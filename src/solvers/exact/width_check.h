/* Quick ways to tell that a large model is too wide, with no search for a tree. */
#ifndef SETTLE_SOLVERS_EXACT_WIDTH_CHECK_H
#define SETTLE_SOLVERS_EXACT_WIDTH_CHECK_H

#include "solvers/exact/tensor_network.h"

/* From the model's size, or from the middle of a grid. Costs are in the units of tree.h. */
bool model_is_too_wide(const settle_model *model, double most_cost);

/* Merging neighbours never makes a graph wider. So this merges a large network into a few thousand
 * patches, and asks how wide those are. */
bool network_is_too_wide(const network_shape *shape, double most_cost, bool *too_wide,
                         settle_error *error);

#endif
