/* Simulated annealing on the sampler's chains. A first quick run over a vast range of temperatures
 * shows where the energy changes, and later runs spend their time there.
 *
 * A zero becomes a penalty. Under a heavy one the constraints freeze while the chains are still too
 * hot to feel the weights, so it is kept about as light as will still give feasible assignments. */
#ifndef SETTLE_SOLVERS_MAP_ANNEALER_H
#define SETTLE_SOLVERS_MAP_ANNEALER_H

#include "solvers/map/search.h"
#include "solvers/sampling/chains.h"

enum { PILOT_STEPS = 64 };

/* It starts as {0}, lasts as long as the plan, and must not move. */
typedef struct {
    pool memory; /* of one solve */
    chain_model model;
    chain_set chains;
    double penalty; /* 0 at the start of a solve */
    float *energies;
    int32_t *states;              /* of all chains */
    double log_beta[PILOT_STEPS]; /* rising evenly */
    double length[PILOT_STEPS];   /* of the way from the first, in units of equal difficulty */
} annealer;

/* Whether `work` would be enough for a run of any use. The search must be on a reduced graph. */
bool annealing_fits(const map_search *search, double work);
/* Cools all chains afresh with about this much work, and leaves in `search->trial` the best that
 * can be pieced together from them, which may be infeasible. */
bool annealer_run(annealer *self, map_search *search, double work, settle_error *error);

#endif
