/* Minimises a sum over y in {0, 1}^n of  cost_v y_v  for each node and  capacity (1 - y_u) y_v  for
 * each arc from u to v, as a maximum flow.
 *
 * Two trees of unsaturated arcs grow toward each other, from the nodes of positive cost and from
 * those of negative cost, and are mended, not rebuilt, after each path (Boykov and Kolmogorov
 * 2004). A large network is solved in ranges of nodes, on all cores, and these are then joined in
 * pairs. */
#ifndef SETTLE_SOLVERS_MAP_FLOW_H
#define SETTLE_SOLVERS_MAP_FLOW_H

#include "solve/monitor.h"

typedef struct {
    double capacity; /* that is left */
    uint32_t head, reverse;
} flow_arc;

typedef struct {
    double cost;     /* that is left */
    uint32_t parent; /* the arc toward its root */
    uint32_t next;   /* in the queue of those that may grow */
    uint32_t orphan; /* the next in the queue of those without a parent */
    uint32_t stamp;  /* when `depth` was last known to be true */
    uint32_t depth;
    uint32_t tree;
} flow_node;

enum { FREE, STAYS, MOVES }; /* the trees: y is 1 in the last alone */

typedef struct {
    uint32_t count;
    flow_node *nodes;
    uint32_t *first_arc; /* count + 1 */
    flow_arc *arcs;
    uint32_t *arc_of; /* by edge: from its first end to its second */
    uint32_t reach;   /* the most by which the numbers of an edge's ends differ */
    double steps;     /* arcs looked at, over all solves */
} flow_network;

/* `ends` has two nodes for each edge. Costs and capacities start as 0. */
bool flow_init(flow_network *net, pool *owner, uint32_t nodes, const uint32_t *ends, uint32_t edges,
               settle_error *error);
/* Returns the minimum, which is at most 0; unless it is halted. */
double flow_solve(flow_network *net, monitor *watch);

#endif
