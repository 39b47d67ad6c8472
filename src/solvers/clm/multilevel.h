/* A search over hard labels that moves ever larger blocks of features, as the Leiden algorithm does
 * (Traag, Waltman and van Eck 2019). It keeps no activities, so it needs no bound on the groups. It
 * runs on the host, and takes a dense or sparse f. */
#ifndef SETTLE_SOLVERS_CLM_MULTILEVEL_H
#define SETTLE_SOLVERS_CLM_MULTILEVEL_H

#include "model/interaction.h"
#include "solve/parallel.h"

typedef struct {
    const interaction *f;
    int32_t *labels; /* where it starts, and then where it has ended */
    bool afresh;     /* it starts with every free feature alone; only with ANY_LAYERS */
    /* Optional: another grouping. The first blocks are then those that both keep together, so the
     * search weighs just the moves in which the two differ. */
    const int32_t *rival;
    uint32_t key; /* for the order of moves */
    bool hasty;   /* it leaves the last small gains of blocks */

    double objective;
    double work; /* entries of f that it has read */
    bool failed; /* for want of memory */
} descent;

/* Raises Q until no feature gains by a move, and blocks gain next to nothing. `workers` may be
 * NULL. */
void descend(descent *out, task_group *workers);

#endif
