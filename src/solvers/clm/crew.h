/* The CLM on several ranks. Rank 0 runs the method as one process would. The others only hold rows
 * of f, and carry out its orders: each function that needs their rows starts by giving one, and
 * they then call that same function. */
#ifndef SETTLE_SOLVERS_CLM_CREW_H
#define SETTLE_SOLVERS_CLM_CREW_H

#include "solvers/clm/operator.h"

typedef enum { MULTIPLY, FIND_BOUND, REFINE, PART, DISMISS } crew_task;

typedef struct {
    crew_task task;
    uint32_t levelled; /* it is for the levelled f */
    uint32_t columns;
} crew_order;

/* On any other rank than 0, this does nothing. */
void crew_give_order(ranks *all, crew_order order);
crew_order crew_await_order(ranks *all);

/* Room for the columns of Z, and for the ranks' rows of F on their way to rank 0. */
typedef struct {
    float *whole, *gathered;
    parcel *parcels;
} crew_room;

crew_room crew_room_for(const clm_operator *op, pool *owner);
/* Rank 0's Z goes to all, and their rows of the product come back. A fault stays in the workspace.
 */
void crew_multiply(clm_operator *op, crew_room room, buffer z, buffer product, uint32_t columns);

#endif
