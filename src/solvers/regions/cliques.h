/* The cliques that an elimination order makes, as tables are added one at a time. */
#ifndef SETTLE_SOLVERS_REGIONS_CLIQUES_H
#define SETTLE_SOLVERS_REGIONS_CLIQUES_H

#include "solvers/exact/elimination.h"
#include "solvers/exact/layout.h"

typedef struct {
    pool *owner; /* a failure shows here */
    const uint32_t *states;
    uint32_t *turn;   /* by variable */
    axis_list *later; /* by variable: its neighbours when its turn comes */
    double work;      /* the entries of all cliques */
    struct clique_change {
        uint32_t variable, count;
    } * changes;
} clique_set;

/* Variables that the order did not reach come after it, the last first. */
bool cliques_start(clique_set *out, pool *owner, const network_shape *shape,
                   const elimination *order);
/* Adds a table unless that would make a tensor or the work too large, and returns whether it did.
 */
bool cliques_admit(clique_set *self, axis_list scope, double most_entries, double most_work);

#endif
