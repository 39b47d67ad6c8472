/* A graph without the factors that a question has no use for. If a factor is a distribution of its
 * last variable, and nothing else has that variable or needs it, then summing it out leaves 1. In a
 * Bayesian network this removes all but the ancestors of the variables that are needed.
 *
 * Variables keep their numbers. One that is summed out is in no factor, and is to be held at its
 * first state. */
#ifndef SETTLE_VIEWS_PRUNING_H
#define SETTLE_VIEWS_PRUNING_H

#include "model/factor_graph.h"

/* It starts as {0}. */
typedef struct {
    pool memory;
    bool *removed;    /* by factor of the whole graph */
    bool *summed_out; /* by variable */
    uint32_t factors, *first_slot, *scope, *table_of;
} pruning;

/* `needed` is by variable. The arrays stay as they are unless it has `changed`. */
bool pruning_update(pruning *self, const factor_graph *whole, const bool *needed, bool *changed,
                    settle_error *error);
/* Puts the factors that are left in a copy of the whole graph, and holds the variables in its
 * `observed`. */
void pruning_apply(const pruning *self, factor_graph *graph);

#endif
