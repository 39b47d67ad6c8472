/* One rank's part of a graph: its own variables, the factors that touch them, and as ghosts the
 * other variables of those. */
#ifndef SETTLE_SOLVERS_BP_GRAPH_PART_H
#define SETTLE_SOLVERS_BP_GRAPH_PART_H

#include "base/ranks.h"
#include "views/reduced_graph.h"

/* Where a variable stands. One on the border is this rank's own, and shares a factor with a ghost.
 */
typedef enum { BORDER, INTERIOR, GHOST, ABSENT, BANDS } band;

/* With no ranks it has no arrays, and all is interior. */
typedef struct {
    ranks *ranks;
    uint32_t *owner; /* by variable */
    uint8_t *band;   /* the same */
    bool *held;      /* by factor */
} graph_part;

/* Rank 0 cuts the graph, and tells the others. */
bool graph_part_find(graph_part *out, pool *owner, const reduced_graph *reduced, ranks *all,
                     settle_error *error);

static inline band band_of(const graph_part *part, size_t variable) {
    return part->ranks ? (band)part->band[variable] : INTERIOR;
}
static inline bool part_owns(const graph_part *part, size_t variable) {
    return band_of(part, variable) < GHOST;
}
static inline bool part_holds(const graph_part *part, size_t factor) {
    return !part->ranks || part->held[factor];
}

#endif
