/* Solves the regions of a cover exactly. Those of one shape share a tree, and run as lanes. */
#ifndef SETTLE_SOLVERS_REGIONS_BATCH_H
#define SETTLE_SOLVERS_REGIONS_BATCH_H

#include "solvers/exact/contractor.h"
#include "solvers/regions/cover.h"
#include "solvers/regions/fixed_point.h"

typedef struct {
    double *of_leaves; /* the marginals, laid out as the network's logs are; the caller's array */
    double log_z;      /* -inf if a region, and so the model, allows no assignment */
    double width;      /* log2 of the largest tensor of one region */
    size_t solved;     /* regions; one that does not fit in memory keeps BP's beliefs */
} correction;

/* Sorts the regions by shape. If `watch` halts the work, the correction is of no use. */
bool regions_solve(cover *parts, const fixed_point *point, contractor *engine, monitor *watch,
                   correction *out, settle_error *error);

#endif
