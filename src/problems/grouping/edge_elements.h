/* Short oriented pieces of edge, from a table or found in an image. */
#ifndef SETTLE_PROBLEMS_GROUPING_EDGE_ELEMENTS_H
#define SETTLE_PROBLEMS_GROUPING_EDGE_ELEMENTS_H

#include "problems/problem.h"

typedef struct {
    float x, y;
    float angle; /* of the edge itself, in radians, from the x axis toward the y axis */
} element;

typedef struct {
    size_t count;
    element *all;
} elements;

/* From problem.file, with problem.angles. */
bool elements_read(settle_model *model, elements *out, pool *scratch, settle_error *error);

#endif
