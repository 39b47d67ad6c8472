/* Large-neighbourhood search. No single variable may be able to move, for its constraints or its
 * couplings, where a block of them can. So blocks are solved exactly, several at once. */
#ifndef SETTLE_SOLVERS_POLISH_POLISH_H
#define SETTLE_SOLVERS_POLISH_POLISH_H

#include "solve/monitor.h"
#include "solvers/polish/block.h"

/* It starts with its first fields set and the rest 0, and may be run again to go on. */
typedef struct {
    double block_cost; /* the most work for one block, in the units of effort.h */
    uint32_t seed;

    double spent;
    uint32_t rounds;
    uint32_t sizes[BLOCK_STYLES]; /* as the last ones fitted */
} polisher;

/* The labels must be feasible. It ends once it has spent `limit` in all, or has covered the model
 * several times in vain. */
bool polish(polisher *self, const landscape *land, int32_t *labels, double limit, monitor *watch,
            settle_error *error);

/* For a fraction of a second, with blocks of a few milliseconds. */
bool polish_briefly(const landscape *land, int32_t *labels, monitor *watch, settle_error *error);

#endif
