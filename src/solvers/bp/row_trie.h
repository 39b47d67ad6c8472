/* The assignments that a factor allows, as a trie: level i has a node for each run of rows that
 * agree on the variables up to i. A walk up it and down gives all of the factor's messages. */
#ifndef SETTLE_SOLVERS_BP_ROW_TRIE_H
#define SETTLE_SOLVERS_BP_ROW_TRIE_H

#include "model/factor_graph.h"

typedef struct {
    size_t count;
    uint32_t *parent, *state; /* by node; the parent at level 0 is 0 */
} trie_level;

typedef struct {
    size_t rows;        /* the nodes of the last level */
    uint32_t *entries;  /* by row: its place among the graph's entries */
    trie_level *levels; /* by slot of the scope */
} row_trie;

/* For a table, a list of rows or a Potts factor. A failure shows in `owner`. */
void trie_build(row_trie *out, pool *owner, const factor_graph *graph, uint32_t factor);
/* With those that are not allowed. */
size_t trie_most_rows(const factor_graph *graph, uint32_t factor);

#endif
