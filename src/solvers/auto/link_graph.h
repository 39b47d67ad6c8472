/* A model as a graph of links, each between two variables of one factor, for passes on the host
 * that must cost less than BP itself. A grid is read as it is, and a rank's slab ends at its own
 * sites.
 */
#ifndef SETTLE_SOLVERS_AUTO_LINK_GRAPH_H
#define SETTLE_SOLVERS_AUTO_LINK_GRAPH_H

#include "model/model.h"
#include "views/landscape.h"

typedef struct {
    uint32_t factor, other;
} factor_link;

typedef struct {
    reduced_graph reduced; /* of a factor graph */
    landscape land;
    uint32_t variables;
    factor_link *links; /* of the variable last asked about */
    double *coupling; /* see link_coupling(): by table, or for a grid one for an edge of weight 1 */
    uint32_t *in_scope; /* room for the states of a factor's variables */
} link_graph;

/* The model must be feasible. The result must not move. */
bool link_graph_build(link_graph *out, pool *owner, const settle_model *model, settle_error *error);
/* Lists a variable's links in `links`, factor by factor, and returns how many there are. */
size_t link_graph_links(const link_graph *self, uint32_t variable);
/* How hard a factor can tie its variables: no less than its largest log cross ratio. That is 4 J
 * for spins, and infinite for a table with zeros. */
double link_coupling(const link_graph *self, uint32_t factor);
/* The log cross ratio of a link between two states of a variable and two of the other's. For a
 * factor of more variables, or with zeros, it is the coupling. */
double link_cross_ratio(const link_graph *self, uint32_t variable, factor_link link,
                        const int32_t own[static 2], const int32_t others[static 2]);
/* The score of each of a variable's states, with the others at their labels. */
void link_graph_local_scores(const link_graph *self, uint32_t variable, const int32_t *labels,
                             double *scores);

#endif
