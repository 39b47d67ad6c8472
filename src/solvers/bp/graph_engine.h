/* The general engine, as its files share it. */
#ifndef SETTLE_SOLVERS_BP_GRAPH_ENGINE_H
#define SETTLE_SOLVERS_BP_GRAPH_ENGINE_H

#include "solvers/bp/border.h"
#include "solvers/bp/engine.h"
#include "solvers/bp/graph_layout.h"

typedef struct {
    engine base;
    readout reader;
    graph_part part;
    graph_layout layout;
    shape form;
    size_t scratch_each, effort;
    float *staging;                       /* for the unaries or the failures, on their way */
    route *cavity_route, *variable_route; /* the second, for an array with a word for each */

    buffer variables, edge_values, edge_slots, first_peer, peers, bundles, links, targets, numbers,
        tables;
    buffer unaries, beliefs, cavities, proposed, scratch, bundle_stamps, variable_stamps, residuals,
        failures;
    buffer anchors, histories, oscillating, plain_beliefs, plain_cavities; /* sweeps */
    buffer largest, regions, next_regions, bins;                           /* selection */
    kernel *start, *update, *check, *compare, *believe, *believe_hubs, *find_oscillating,
        *raise_levels;
    kernel *find_largest, *choose, *histogram, *threshold, *seed, *grow;
} graph_engine;

/* graph_plan.c. A failure shows in `owner` or in the workspace. */
void graph_plan(graph_engine *self, pool *owner);

/* graph_answer.c */
bool graph_evaluate(engine *base, double *score, settle_error *error);
bool graph_answer(engine *base, settle_error *error);

/* graph_transfer.c */
bool graph_plan_routes(graph_engine *self, pool *owner, settle_error *error);
readout *graph_fetch(engine *base, settle_error *error);
void graph_transfer(engine *base, checkpoint *file);

#endif
