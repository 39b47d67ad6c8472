/* A simulation's trials, which are frames or shots. Each depends on its number alone, and they are
 * counted in order, so that no count depends on blocks, lanes or ranks. In a round each rank takes
 * one block, in the order of the ranks. */
#ifndef SETTLE_SOLVERS_CODES_TRIALS_H
#define SETTLE_SOLVERS_CODES_TRIALS_H

#include "base/ranks.h"

typedef struct {
    double done, most;
    double errors, error_limit; /* the limit is infinite if there is none */
} trial_counts;

typedef struct {
    size_t least, most; /* that are worth a block, and that fit in one */
    size_t grain;       /* blocks start at its multiples; it divides `most`, unless that is all */
} block_limits;

typedef struct {
    uint64_t first;
    size_t count; /* may be 0 for some ranks */
} trial_block;

static inline bool trials_are_over(trial_counts so_far) {
    return so_far.done >= so_far.most || so_far.errors >= so_far.error_limit;
}

/* This rank's block in the next round. */
trial_block trials_deal(ranks *all, trial_counts so_far, block_limits limits);
/* How many more errors this rank is to count in its block, which has `errors` in all. It is 0 if a
 * block before it was not `finished`. */
double trials_errors_left(ranks *all, trial_counts so_far, double errors, bool finished);

#endif
