/* Overlapping regions of a network. Each is a set of leaves, and answers for its core: the
 * variables deep inside it, and the tables whose first axis is one of those. */
#ifndef SETTLE_SOLVERS_REGIONS_COVER_H
#define SETTLE_SOLVERS_REGIONS_COVER_H

#include "solvers/exact/tensor_network.h"

typedef struct {
    uint64_t shape; /* a hash */
    size_t first;   /* of its leaves, which ascend, so that the unaries come first */
    uint32_t leaves, number;
} region;

typedef struct {
    pool memory; /* a failure shows here */
    const network *net;
    uint32_t *owner; /* by variable: the number of the region whose core it is in */
    region *regions;
    uint32_t *leaves;
    size_t count, leaf_count;

    network_shape local; /* what cover_shape() made last */
    uint32_t *local_of;  /* by variable */
} cover;

bool cover_start(cover *out, const network *net, settle_error *error);
/* Sorts the leaves. With each table must come the unaries of its variables. */
void cover_add(cover *self, uint32_t *leaves, size_t count);

/* Sets `local` to some sorted leaves as a network of their own, after a constant. With several
 * `lanes`, each gains a first axis of that many states, which is kept. */
bool cover_shape(cover *self, const uint32_t *leaves, size_t count, uint32_t lanes);

static inline bool cover_owns(const cover *self, const region *part, uint32_t leaf) {
    return self->owner[*leaf_axes(&self->net->shape, leaf)] == part->number;
}

#endif
