/* Lays a reduced graph out for the general engine. */
#ifndef SETTLE_SOLVERS_BP_GRAPH_BUILDER_H
#define SETTLE_SOLVERS_BP_GRAPH_BUILDER_H

#include "solvers/bp/graph_layout.h"
#include "solvers/bp/settings.h"

/* What the kernels allow, under the settings and the user's edits. */
typedef struct {
    size_t longest_table;
    bool ratios, fused;
} layout_limits;

/* Unless the schedule sweeps, all variables have one colour. */
bool graph_layout_build(graph_layout *out, pool *owner, const reduced_graph *reduced,
                        const graph_part *part, shape form, layout_limits allowed,
                        const bp_settings *settings, settle_error *error);
/* Adds the ways back from the reduced graph's numbers, which only ranks and checkpoints need. */
bool graph_layout_invert(graph_layout *layout, pool *owner, const reduced_graph *reduced,
                         settle_error *error);

#endif
