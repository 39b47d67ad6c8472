/* A graph with factors of any kind, as one that a solver takes. A small factor becomes a table. A
 * large one becomes a tree of small ones, joined by hidden variables that come after the model's
 * own; its size stays linear, and BP has the same fixed points on it. */
#ifndef SETTLE_VIEWS_LOWERING_H
#define SETTLE_VIEWS_LOWERING_H

#include "model/factor_graph.h"

typedef struct {
    bool passes_messages; /* the solver takes Potts factors and rows as they are */
    bool sums;            /* it sums over hidden variables, at beta = 1, so they may be random */
} lowering_terms;

/* It starts as {0}, and must not move. */
typedef struct {
    pool memory;
    factor_graph graph;
    const factor_graph *source;
    lowering_terms terms;
    uint32_t *origin;      /* by factor: the source's */
    int32_t *taken_from;   /* by entry: its place in the source's table, or -1 */
    uint32_t *first_piece; /* by table of the source: its first here, or UINT32_MAX */
} lowering;

bool lowering_build(lowering *out, const factor_graph *source, lowering_terms terms,
                    settle_error *error);
/* Whether its Potts factors would take hundreds of megabytes as tables. */
bool lowering_is_vast(const factor_graph *source);
/* Takes up these unaries of the source's states, and its tables if they have changed. No array
 * moves. */
bool lowering_refresh(lowering *self, const double *unary, settle_error *error);

/* From the marginal of each factor here to that of each of the source's. A marginal is the slope of
 * ln Z in the log of an entry, and that is what a noisy-OR's entries get, though they are no
 * events. A failure shows in `scratch`. */
void lowering_gather_marginals(const lowering *self, const float *marginals, float *out,
                               pool *scratch);
/* The same for sums by the entries of tables; it adds to `out`. */
void lowering_gather_counts(const lowering *self, const double *counts, double *out);

#endif
