/* How ranks share the slices of a contraction, and pool what they find. Each has a plan of its own,
 * to suit its device, so they deal out the states of the variables that all have sliced. */
#ifndef SETTLE_SOLVERS_EXACT_POOLING_H
#define SETTLE_SOLVERS_EXACT_POOLING_H

#include "solvers/exact/findings.h"
#include "solvers/exact/tree.h"

/* By variable: whether some rank has not sliced it. NULL if there is no memory. */
const bool *unshared_variables(ranks *all, const tree *order, pool *owner);
/* `held` is each variable's state in the slice. */
bool slice_is_own(const ranks *all, const tree *order, const bool *unshared, const int32_t *held);

typedef struct {
    const network_shape *shape;
    size_t leaf_entries, root_entries;
    bool maximum, draws;
} findings_form;

/* Each rank's findings become those of all the slices. */
bool findings_pool(findings *own, findings_form form, ranks *all, settle_error *error);

#endif
