/* The tensor network that serves all cases of a batch. A variable that every case gives is no axis:
 * it chooses a part of each table that has it. One that only some give is an axis, and a leaf of
 * its own rules out the other states.
 *
 * Leaf 0 is the constant 1. Then come the variables that need a leaf, and then the factors. */
#ifndef SETTLE_SOLVERS_EXACT_CASE_NETWORK_H
#define SETTLE_SOLVERS_EXACT_CASE_NETWORK_H

#include "solvers/circuit/circuit.h"
#include "solvers/exact/support.h"

typedef struct {
    const case_pattern *pattern;
    network_shape shape;
    uint32_t first_factor_leaf;
    uint32_t *variable_of; /* by leaf, below that */
} case_network;

/* A failure shows in `owner`, here and below. */
void case_network_build(case_network *out, pool *owner, const case_pattern *pattern);
/* Lists the entries of a leaf that some case can find nonzero. */
void case_leaf_support(const case_network *net, uint32_t leaf, pool *owner, node_support *out);
/* Where those entries lie among a circuit's weights. */
entry_list case_leaf_entries(const case_network *net, uint32_t leaf, const node_support *support,
                             pool *owner);

#endif
