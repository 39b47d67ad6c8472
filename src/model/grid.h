/* Pairwise models on an open grid. Site (r, c) is variable r cols + c. `right` is rows x (cols - 1)
 * and `down` is (rows - 1) x cols; as factors, all of `right` come before `down`. */
#ifndef SETTLE_MODEL_GRID_H
#define SETTLE_MODEL_GRID_H

#include "model/factor_graph.h"

typedef enum { SMOOTH_POTTS, SMOOTH_LINEAR, SMOOTH_QUADRATIC, SMOOTH_TABLE } smoothness_kind;

/* The cost of neighbours in states a and b, before the edge's own weight:
 * weight x (a != b), min(|a - b|, truncate), min((a - b)^2, truncate), or table[a][b]. */
typedef struct {
    smoothness_kind kind;
    float weight, truncate;
    float *table; /* K x K; a is the state of the left or upper site */
} smoothness;

typedef struct {
    uint32_t rows, cols, states;
    bool ising;
    /* Ising: p(s) ~ exp(sum unary s + sum edge s s'), and state 0 is spin +1. Otherwise p(x) ~
     * exp(-sum unary[x] - sum edge smoothness(x, x')), with `states` costs a site. */
    float *unary, *right, *down;
    double base_cost; /* of every labelling: what grid_set_costs() took out of the sites' */
    smoothness smooth;
} grid_model;

/* Allocates the arrays: the edges of an Ising grid start as 0, and the others as 1. */
bool grid_init(grid_model *grid, pool *owner, size_t rows, size_t cols, size_t states, bool ising,
               settle_error *error);
/* Stores a site's costs. If the least is large it goes to `base_cost`, so that floats hold the
 * differences. A cost that is then above 1e20 is infinite. */
void grid_set_costs(grid_model *grid, size_t site, const double *costs);
/* Refuses NaN and infinities, but for a cost of +inf, and names the place. */
bool grid_check(const grid_model *grid, settle_error *error);

static inline size_t grid_sites(const grid_model *grid) {
    return (size_t)grid->rows * grid->cols;
}
static inline size_t grid_rights(const grid_model *grid) {
    return grid_sites(grid) - grid->rows;
}
static inline size_t grid_downs(const grid_model *grid) {
    return grid_sites(grid) - grid->cols;
}
static inline size_t grid_unaries(const grid_model *grid) {
    return grid_sites(grid) * (grid->ising ? 1 : grid->states);
}

double smoothness_cost(const grid_model *grid, uint32_t a, uint32_t b);
/* The total cost of a labelling of a grid of costs. */
double grid_energy(const grid_model *grid, const int32_t *labels);

/* The same model as a factor graph. The second brings its unaries up to date. */
bool grid_lower(const grid_model *grid, factor_graph *graph, pool *owner, settle_error *error);
void grid_lower_unaries(const grid_model *grid, factor_graph *graph);

#endif
