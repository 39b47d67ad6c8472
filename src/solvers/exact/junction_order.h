/* An order in which to sum variables out, and the cliques that it makes. Variables with only one
 * state left take no part. */
#ifndef SETTLE_SOLVERS_EXACT_JUNCTION_ORDER_H
#define SETTLE_SOLVERS_EXACT_JUNCTION_ORDER_H

#include "model/reduced_graph.h"
#include "solve/monitor.h"

/* In table entries: those of the separators, which are stored, and of the cliques, which are
 * visited. */
typedef struct {
    double stored, work;
    monitor *watch; /* may be NULL; once it halts, the order is of no use */
} elimination_budget;

typedef struct {
    uint32_t *live_states; /* by variable */
    uint32_t steps;
    uint32_t *variable;   /* by step */
    size_t *first_member; /* steps + 1 offsets into members */
    uint32_t *members;    /* each step's separator: the neighbours left to its variable */
    uint32_t width;       /* the most variables in a separator */
    double stored, work;
    bool fits;
    bool complete; /* if not, the search was cut short, and the figures are lower bounds */
} elimination;

/* By least fill. */
bool elimination_greedy(elimination *order, pool *owner, const reduced_graph *reduced,
                        elimination_budget budget, settle_error *error);
/* The cheapest of several orders: least fill with different ties, and sweeps across the graph,
 * which suit lattices. */
bool elimination_best(elimination *order, pool *owner, const reduced_graph *reduced,
                      elimination_budget budget, settle_error *error);

#endif
