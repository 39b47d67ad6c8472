/* Some variables of a model, whose best states are found exactly while all the others are held. */
#ifndef SETTLE_SOLVERS_POLISH_BLOCK_H
#define SETTLE_SOLVERS_POLISH_BLOCK_H

#include "model/landscape.h"

enum { LARGEST_BLOCK = 1024 };

typedef struct {
    const landscape *land;
    uint32_t count;
    uint32_t members[LARGEST_BLOCK];
    uint16_t *place; /* by variable: its index in `members`, plus 1; or 0 */
    int32_t best[LARGEST_BLOCK];
    bool solved;  /* if not, it was too wide */
    double spent; /* by the last solve, in the units of effort.h */
} block;

/* Grows from a variable, breadth first. A `sparse` block passes over more of its neighbours, and so
 * reaches further for the same width. */
void block_grow(block *self, uint32_t start, uint32_t size, bool sparse, uint32_t key);
bool block_solve(block *self, const int32_t *labels, double most_cost, settle_error *error);
/* Puts its best states in the labels, which may have changed since, unless that would lose.
 * Returns the gain. */
double block_apply(block *self, int32_t *labels);

#endif
