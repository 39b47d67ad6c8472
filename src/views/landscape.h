/* The scores of a model's assignments, as a search on the host reads them: from a reduced graph, or
 * straight from a grid, which may be too large to lower. Scores are natural logs, with beta. */
#ifndef SETTLE_VIEWS_LANDSCAPE_H
#define SETTLE_VIEWS_LANDSCAPE_H

#include "views/factor.h"

typedef struct {
    const reduced_graph *reduced; /* if NULL, the next three hold */
    const grid_model *grid;
    const double *smooth; /* see smoothness_table() */
    double beta;
    uint32_t variables, factors, widest;
} landscape;

landscape landscape_of_graph(const reduced_graph *reduced);
/* A failure shows in the pool. */
landscape landscape_of_grid(const grid_model *grid, double beta, pool *owner);

static inline uint32_t land_states(const landscape *land, uint32_t variable) {
    return land->reduced ? land->reduced->cardinality[variable] : land->widest;
}

static inline double land_unary(const landscape *land, uint32_t variable, uint32_t state) {
    if (land->reduced)
        return land->reduced->unary[land->reduced->first_state[variable] + state];
    return -weighted_cost(land->beta, site_cost(land->grid, variable, state));
}

static inline bool land_is_pairwise(const landscape *land) {
    return !land->reduced || land->reduced->edges == 2 * land->factors;
}

/* Of a factor of two variables. */
static inline double land_pair(const landscape *land, uint32_t factor, uint32_t first,
                               uint32_t second) {
    const reduced_graph *reduced = land->reduced;
    if (reduced)
        return reduced_table(
            reduced,
            factor)[first * reduced->cardinality[reduced_scope(reduced, factor)[1]] + second];
    return -weighted_cost(land->beta * land->grid->edges[factor],
                          land->smooth[first * land->widest + second]);
}

/* One of a variable's factors. It must not be copied, since `scope` may point into it. */
typedef struct {
    uint32_t number, arity;
    const uint32_t *scope;
    uint32_t pair[2];
} land_factor;

uint32_t land_degree(const landscape *land, uint32_t variable);
void land_factor_at(const landscape *land, uint32_t variable, uint32_t index, land_factor *out);
/* The states go by the factor's scope. */
double land_entry(const landscape *land, const land_factor *factor, const uint32_t *states);

double land_score(const landscape *land, const int32_t *labels);

/* Of the unaries, and of the factors: the sums of their largest and of their least finite logs. */
typedef struct {
    double best, worst;
} score_range;

score_range land_range(const landscape *land);

#endif
