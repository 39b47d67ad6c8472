/* What the problems on K-state grids share: their smoothness, and their energy. */
#ifndef SETTLE_PROBLEMS_LABELLING_LABELLING_H
#define SETTLE_PROBLEMS_LABELLING_LABELLING_H

#include "problems/labelling/guide.h"
#include "problems/problem.h"

extern const key smoothness_keys[];

/* Starts the grid. The shape's neighbours are the usual number, which the key may change. */
bool labelling_init(settle_model *model, grid_shape shape, size_t states, settle_error *error);
/* Sets the grid's smoothness and edge weights. The guide may be NULL. `auto` stands for what is
 * `usual`. */
bool load_smoothness(settle_model *model, const guide *by, smoothness usual, pool *scratch,
                     settle_error *error);

/* Adds the energy of the labels and the map of unconverged messages; returns the labels,
 * or NULL. */
const int32_t *finish_labelling(const settle_model *model, settle_result *result);

bool same_size(const settle_model *model, const char *name, size_t rows, size_t cols,
               settle_error *error);

bool has_shape(const ndarray *array, const char *name, size_t rank, const size_t *shape,
               settle_error *error);

#endif
