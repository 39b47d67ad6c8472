/* Contracts a network along a plan, slice by slice: up the tree, and back down for marginals or
 * assignments. */
#ifndef SETTLE_SOLVERS_EXACT_CONTRACTION_H
#define SETTLE_SOLVERS_EXACT_CONTRACTION_H

#include "solvers/exact/device.h"

/* The caller supplies the arrays that the plan's way back fills, with finite numbers in them. */
typedef struct {
    double log_z;      /* or the log of the maximum; at -inf, nothing else is filled */
    double *of_leaves; /* marginals, laid out as the network's logs are */
    double *of_root;   /* the marginal of the kept axes, laid out as `root` says */
    layout root;

    int32_t *states; /* assignments x variables, numbered among the states that are left */
    size_t assignments;
    uint64_t seed; /* of draws */

    bool out_of_range; /* floats may have changed the answer, so nothing here holds */
} findings;

/* `device` has adopted the plan, or is NULL for one of logs. If `watch`, which may be NULL, halts
 * the work, the findings are of no use. */
bool contract(const network *net, const contraction_plan *plan, device_tensors *device,
              monitor *watch, findings *out, settle_error *error);

#endif
