#include "solvers/bp/grid_decode.h"

#include "base/numbers.h"

enum { REVISIONS = 2 };

/* With no messages, the later neighbours have labels too. */
static int32_t best_state(const landscape *land, uint32_t site, const float *messages, double scale,
                          const int32_t *labels) {
    const uint32_t states = land->widest;
    double scores[MAX_GRID_STATES];
    grid_link links[MOST_NEIGHBOURS];
    for (uint32_t k = 0; k < states; k++)
        scores[k] = land_unary(land, site, k);
    for (const grid_link *link = links, *end = links + grid_links(land->grid, site, links);
         link < end; link++)
        for (uint32_t k = 0, other = (uint32_t)labels[link->site]; k < states; k++)
            scores[k] += link->site < site ? land_pair(land, link->edge, other, k)
                         : messages        ? messages[2 * (size_t)link->edge * states + k] / scale
                                           : land_pair(land, link->edge, k, other);
    return (int32_t)largest_of(scores, states);
}

void grid_decode(const landscape *land, const float *messages, double scale, int32_t *labels) {
    for (int pass = 0; pass <= REVISIONS; pass++)
        for (uint32_t site = 0; site < land->variables; site++)
            labels[site] = best_state(land, site, pass ? NULL : messages, scale, labels);
}
