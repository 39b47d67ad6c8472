/* The arrays of the problem `grid`, and what their shapes and numbers show them to be. */
#ifndef SETTLE_PROBLEMS_LABELLING_GRID_INPUT_H
#define SETTLE_PROBLEMS_LABELLING_GRID_INPUT_H

#include "problems/labelling/labelling.h"

typedef enum { COSTS, PROBABILITIES, LOGITS, LABELS } input_kind;

typedef struct {
    settle_model *model;
    pool *scratch;
    input_kind input;
    ndarray array, seeds;
    bool volume, guided;
    bool certain;  /* the probabilities are all 0 or 1 */
    image picture; /* a guide from an image's file */
    ndarray scan;  /* a guide's shape; and its values, if it is an array */
    bool channels_first;
} grid_input;

bool grid_input_open(grid_input *in, settle_model *model, pool *scratch, settle_error *error);
/* Whether there is a guide, with just the axes of the array. */
bool guide_has_same_shape(const grid_input *in);

/* These two need the model's grid. The first refuses an array that has not a number for each site.
 */
bool grid_input_fits(const grid_input *in, const char *name, const ndarray *array,
                     settle_error *error);
bool grid_input_guide(const grid_input *in, guide *out, settle_error *error);

#endif
