/* The tables of the general engine's bundles, as graph_update.cl reads them. */
#ifndef SETTLE_SOLVERS_BP_GRAPH_TABLES_H
#define SETTLE_SOLVERS_BP_GRAPH_TABLES_H

#include "solvers/bp/graph_layout.h"

typedef struct {
    double top;
    uint32_t twin; /* the first table with the same entries */
    bool linear;
} table_facts;

/* By table of the model; NULL on failure. It sets layout->has_twins. */
table_facts *tables_describe(graph_layout *layout, const reduced_graph *reduced, pool *owner,
                             settle_error *error);

/* Writes layout->tables, and which bundles are LINEAR. */
bool tables_fill(graph_layout *layout, const reduced_graph *reduced, const table_facts *facts,
                 settle_error *error);

/* Both again, after a change to the tables. The layout must have no twins, which a graph whose
 * tables have ever changed does not. */
bool tables_refill(graph_layout *layout, const reduced_graph *reduced, settle_error *error);

static inline uint32_t table_of(const reduced_graph *reduced, size_t factor) {
    return reduced->graph->table_of[reduced->original[factor]];
}

#endif
