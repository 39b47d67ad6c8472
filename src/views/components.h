/* A model's separate parts. Variables that the evidence has fixed join nothing. Each of the largest
 * components is a part, and part 0 has all other variables. */
#ifndef SETTLE_VIEWS_COMPONENTS_H
#define SETTLE_VIEWS_COMPONENTS_H

#include "model/model.h"
#include "views/reduced_graph.h"

typedef struct {
    const reduced_graph *reduced;
    uint32_t count;  /* 1 if there is nothing to gain by parting it */
    buckets members; /* each part's variables */
    buckets factors;
    int32_t *fixed;  /* by variable: its only state, or -1 */
    uint32_t *place; /* by variable: its number in its part */
} model_parts;

/* The reduced graph must have taken up its evidence, and be feasible. */
bool model_parts_find(model_parts *out, pool *owner, const reduced_graph *reduced,
                      settle_error *error);
/* With beta and the evidence applied. The parts' weights multiply to the whole's, but for the
 * reduced graph's constant. */
settle_model *model_of_part(const model_parts *parts, uint32_t part, settle_error *error);

#endif
