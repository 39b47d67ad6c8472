/* Tree-reweighted message passing: it lowers a bound on the score, and its messages suggest
 * assignments. Where the two meet, the assignment is proved best. */
#ifndef SETTLE_SOLVERS_MAP_DUAL_H
#define SETTLE_SOLVERS_MAP_DUAL_H

#include "solvers/map/search.h"

/* Each is made when first run, starts as NULL, and lasts as long as the plan. */
typedef struct grid_dual grid_dual;
typedef struct graph_dual graph_dual;

/* A brief run has a few iterations, and a part of any time limit. One that goes onward takes up
 * where it ended. */
typedef enum { DUAL_IN_FULL, DUAL_BRIEFLY, DUAL_ONWARD } dual_budget;

bool grid_dual_suits(const settle_model *model);

/* Both run until the gap closes, or the bound comes to rest, or the search has spent `limit`. */
bool grid_dual_run(grid_dual **made, map_search *search, dual_budget budget, double limit,
                   settle_error *error);
/* The search must be on a reduced graph. */
bool graph_dual_run(graph_dual **made, map_search *search, double limit, settle_error *error);

/* Rules out the states that the last run shows cannot beat the best assignment, and returns how
 * many. */
size_t graph_dual_rule_out(const graph_dual *self, map_search *search);

/* A bound has come to rest if it closes less than this share of the gap between two reviews, of
 * which each comes half as late again as the last. */
#define SLOW_GAIN 0.02

/* A poor score would make any gain look small, so the gap counts as no more than the bound has come
 * down from its `start`. */
static inline bool bound_has_gained(double before, double now, double score, double start,
                                    double share) {
    return before - now > share * fmin(now - score, start - now);
}

#endif
