/* Which axis of a user's array holds the states, the others being those of an image or a volume. */
#ifndef SETTLE_PROBLEMS_LABELLING_STATE_AXIS_H
#define SETTLE_PROBLEMS_LABELLING_STATE_AXIS_H

#include "base/ranks.h"
#include "io/arrays/npy.h"

#define IF_A_VOLUME                                                                                \
    ". If this is a volume with one number a voxel, set problem.smoothness.neighbours to 6"

typedef struct {
    const ndarray *array;
    size_t rank;            /* 3 for an image and 4 for a volume, leaving out a batch of one */
    const size_t *shape;    /* of those axes */
    const size_t *guide;    /* the sides of a guide, or NULL */
    bool are_probabilities; /* and so should sum to 1 */
    bool may_be_single;     /* one number a site can stand for two states */
    ranks *ranks;           /* that each look at a share of the array, or NULL */
} state_search;

/* It is the first or the last; if that is in doubt, the error asks for problem.state_axis. */
bool state_axis_find(state_search in, size_t *axis, settle_error *error);

/* Where a site's first state lies in the array, and how far apart its states are. */
size_t state_stride(state_search in, size_t axis);
static inline size_t first_state_at(size_t site, size_t states, size_t stride) {
    return site / stride * stride * states + site % stride;
}
bool states_sum_to_one(state_search in, size_t axis);
/* Whether the first axis or the last has several probabilities that do. */
bool some_end_sums_to_one(const ndarray *array, ranks *all);
/* As counts of votes do. */
bool some_end_has_one_total(const ndarray *array, ranks *all);

#endif
