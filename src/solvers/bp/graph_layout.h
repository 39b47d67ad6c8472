/* A reduced graph as the general engine's kernels read it; graph_update.cl and graph_edges.cl say
 * what the arrays hold. It holds one rank's part of the graph. Variables are renumbered by band,
 * then by colour, then by degree, and breadth first within one.
 *
 * The host has only what decides the layout. graph_setup.cl works the rest out on the device. */
#ifndef SETTLE_SOLVERS_BP_GRAPH_LAYOUT_H
#define SETTLE_SOLVERS_BP_GRAPH_LAYOUT_H

#include "base/numbers.h"
#include "bp/bp_shared.h"
#include "bp/graph_shared.h"
#include "device/shape.h"
#include "solvers/bp/graph_part.h"

/* The hubs come last, and so do their edges. */
typedef struct {
    uint32_t first_variable, first_hub, first_edge, first_hub_edge, first_piece;
    uint32_t first_bundle, first_hub_bundle, first_block;
} colour_range;

/* What is known of the model's tables, by table. */
typedef struct {
    double *tops;    /* the largest entry, times beta */
    bool *linear;    /* it may be stored as probabilities */
    uint32_t *twins; /* if lanes share it: the first table with the same entries, plus one */
    bool has_twins;  /* separate tables share their place, because they are equal */
    uint32_t revision;
} table_facts;

#define NO_LOGS UINT32_MAX

typedef struct {
    uint32_t lanes, group;
    bool binary;    /* every factor joins two variables, and every variable has two states */
    bool ratios;    /* and a message is one float; see graph_shared.h */
    bool logs;      /* no table is LINEAR */
    bool in_blocks; /* if not, each variable is alone in its block */
    bool fused;     /* graph_blocks.cl takes all variables but the hubs */
    uint32_t colours;
    colour_range *ranges; /* by band and colour; see layout_range() */
    size_t variable_count, edge_count, state_count, hub_count, piece_count, piece_sum_count;
    size_t block_count, bundle_count, link_count, value_count, cavity_count, peer_count;
    size_t own_entries, shared_entries; /* the device's tables: those of single lanes come first */
    size_t log_count, largest_table;
    size_t longest_table;                /* in entries: one that is longer is split */
    size_t split_count, split_sum_count; /* the device has these sums after its tables */
    size_t products; /* about as many as a lane of every bundle takes for an update */

    graph_variable *variables;
    graph_block *blocks; /* if it is fused */
    uint32_t *hubs;      /* this rank's own */
    graph_piece *pieces;
    uint32_t *edge_slots, *first_peer; /* by listed edge; a binary model needs no first_peer */
    graph_bundle *bundles;
    graph_split *splits;
    uint32_t *targets, *numbers; /* by slot: its variable, and the reduced graph's edge */
    uint32_t *first_log; /* by factor: where graph_fill_tables finds its table, or NO_LOGS */
    table_facts tables;

    /* NULL until graph_layout_invert(). */
    uint32_t *slot_of, *cavity_of; /* by the reduced graph's edge, if it is held */
    uint32_t *index_of;            /* by its variable, the same */
} graph_layout;

/* It ends where the next one starts. */
static inline const colour_range *layout_range(const graph_layout *layout, band where,
                                               uint32_t colour) {
    return &layout->ranges[(size_t)where * layout->colours + colour];
}

static inline uint32_t layout_message_size(const graph_layout *layout, uint32_t states) {
    return layout->ratios ? 1 : states;
}

/* A binary model's cavity is its log odds, or its ratio. */
static inline uint32_t layout_cavity_size(const graph_layout *layout, uint32_t states) {
    return layout->binary ? 1 : states;
}

/* The offset in the messages of the first state of a slot. */
static inline uint32_t layout_value_of(const graph_layout *layout, uint32_t slot) {
    return layout->bundles[slot / layout->lanes].first_value + slot % layout->lanes;
}

#endif
