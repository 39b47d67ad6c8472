/* What a contraction finds. */
#ifndef SETTLE_SOLVERS_EXACT_FINDINGS_H
#define SETTLE_SOLVERS_EXACT_FINDINGS_H

#include "base/ranks.h"
#include "solvers/exact/layout.h"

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

#endif
