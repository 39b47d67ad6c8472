/* Masks: arrays with a whole number for each site, which is its label, or below 0 says nothing. */
#ifndef SETTLE_PROBLEMS_LABELLING_MASK_H
#define SETTLE_PROBLEMS_LABELLING_MASK_H

#include "base/limits.h"
#include "io/arrays/npy.h"
#include "model/grid.h"

/* The labels that occur. It starts as {0}. */
typedef struct {
    size_t count;
    int32_t values[MAX_GRID_STATES]; /* ascending */
    bool has_unknown;
} label_set;

/* Adds an array's labels, which must be below `bound`. All ranks call it, and fail together. */
bool label_set_add(label_set *set, const ndarray *array, double bound, ranks *all,
                   settle_error *error);
/* How many of its labels are below this one. */
size_t label_rank(const label_set *set, double label);

static inline int32_t largest_label(const label_set *set) {
    return set->count ? set->values[set->count - 1] : -1;
}

/* The labels from 0 to count - 1. */
label_set labels_below(size_t count);

/* Sets the grid's costs from the state that a mask gives each site, or -1. That state has the
 * chance `confidence`, the other `choices` share the rest, and no other state is possible. A
 * confidence of NaN is estimated. All ranks must call it. */
bool mask_set_costs(grid_model *grid, const int16_t *given, const label_set *choices,
                    double confidence, settle_error *error);

#endif
