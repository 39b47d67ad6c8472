/* The CLM on several ranks. Rank 0 runs the method as one process would. The others only hold rows
 * of f, and carry out its orders: each function that needs their rows starts by giving one, and
 * they then call that same function. */
#ifndef SETTLE_SOLVERS_CLM_DISTRIBUTED_H
#define SETTLE_SOLVERS_CLM_DISTRIBUTED_H

#include "solvers/clm/operator.h"

typedef enum { MULTIPLY, FIND_BOUND, REFINE, PART, DISMISS } rank_task;

typedef struct {
    rank_task task;
    uint32_t levelled; /* it is for the levelled f */
    uint32_t columns;
} rank_order;

/* On any other rank than 0, this does nothing. */
void rank_order_send(ranks *all, rank_order order);
rank_order rank_order_receive(ranks *all);

/* Room for the columns of Z, and for the ranks' rows of F on their way to rank 0. */
typedef struct {
    float *whole, *gathered;
    rank_message *messages;
} gather_buffers;

gather_buffers gather_buffers_for(const clm_operator *op, pool *owner);
/* Rank 0's Z goes to all, and their rows of the product come back. A fault stays in the workspace.
 */
void multiply_on_ranks(clm_operator *op, gather_buffers buffers, buffer z, buffer product,
                       uint32_t columns);

#endif
