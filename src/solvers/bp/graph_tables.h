/* The tables of the general engine's bundles, as graph_update.cl reads them. The host writes those
 * that lanes share, which are few. The rest it only turns into floats, for graph_setup.cl. */
#ifndef SETTLE_SOLVERS_BP_GRAPH_TABLES_H
#define SETTLE_SOLVERS_BP_GRAPH_TABLES_H

#include "solvers/bp/graph_layout.h"

enum { LARGE_TABLE = 4096 }; /* entries; a larger one is never copied into every lane */

/* Fills layout->tables, for a new layout. */
bool tables_describe(graph_layout *layout, const reduced_graph *reduced, pool *owner,
                     settle_error *error);
/* Again, after a change to the tables, and marks which bundles are LINEAR. The layout must have no
 * twins, which a graph whose tables have ever changed does not. */
void tables_describe_again(graph_layout *layout, const reduced_graph *reduced);

/* Whether a binary model's tables, as they are now, keep all its messages within RATIO_RANGE. */
bool tables_suit_ratios(const reduced_graph *reduced);

/* Writes layout->shared_entries floats. */
void tables_write_shared(const graph_layout *layout, const reduced_graph *reduced, float *out);

/* The rest go in runs of up to LOG_RUN floats, so that they pass through a cache and need little
 * memory. It starts as {0}, and each call writes the next run, or returns false. */
enum { LOG_RUN = 1 << 20 };
typedef struct {
    uint32_t end_factor;
    size_t first_log, count;
} log_run;
bool tables_write_logs(const graph_layout *layout, const reduced_graph *reduced, log_run *run,
                       float *out);

/* The largest of some logs, which the device's copy has taken out. */
static inline double top_of(const double *logs, size_t count) {
    double top = logs[0];
    for (size_t i = 1; i < count; i++)
        top = logs[i] > top ? logs[i] : top;
    return top;
}

static inline uint32_t table_of(const reduced_graph *reduced, size_t factor) {
    return reduced->graph->table_of[reduced_original(reduced, factor)];
}

#endif
