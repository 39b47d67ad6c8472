/* The support of a contraction: the entries of each tensor that can be nonzero and can reach the
 * root, and the products that join them. Networks that people write are full of zeros, and it is
 * often a small part of the whole. */
#ifndef SETTLE_SOLVERS_EXACT_SUPPORT_H
#define SETTLE_SOLVERS_EXACT_SUPPORT_H

#include "solvers/exact/tree.h"

/* By node. */
typedef struct {
    size_t size;
    uint32_t *offsets; /* of its entries in the whole tensor; the caller gives those of leaves */
    size_t terms;
    uint32_t *out, *of_child[2]; /* by term: the entry that it adds to, and the two it multiplies */
} node_support;

/* It gives up, and leaves `fits` false, past `most_terms`. */
bool support_find(node_support *nodes, pool *owner, const tree *order, size_t most_terms,
                  bool *fits, monitor *watch, settle_error *error);

#endif
