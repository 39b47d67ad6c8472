/* From a user's costs, probabilities, logits or mask to a grid with its costs and its seeds. */
#ifndef SETTLE_PROBLEMS_LABELLING_GRID_COSTS_H
#define SETTLE_PROBLEMS_LABELLING_GRID_COSTS_H

#include "problems/labelling/grid_input.h"
#include "problems/labelling/mask.h"

/* It starts as {0}, and stays so unless the input is a mask. */
typedef struct {
    label_set names; /* the label of each state; empty if that is its number */
    size_t choices;  /* the labels that a site may take */
} mask_labels;

/* Starts the model's grid. */
bool grid_costs_read(const grid_input *in, mask_labels *labels, settle_error *error);

#endif
