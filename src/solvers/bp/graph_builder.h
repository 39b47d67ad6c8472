/* Lays a reduced graph out for the general engine. */
#ifndef SETTLE_SOLVERS_BP_GRAPH_BUILDER_H
#define SETTLE_SOLVERS_BP_GRAPH_BUILDER_H

#include "solvers/bp/graph_layout.h"
#include "solvers/bp/settings.h"

/* Unless the schedule sweeps, all variables have one colour. */
bool graph_layout_build(graph_layout *out, pool *owner, const reduced_graph *reduced,
                        const graph_part *part, uint32_t lanes, const bp_settings *settings,
                        settle_error *error);

#endif
