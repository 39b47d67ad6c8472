/* Simulated annealing on the sampler's chains. A first quick run over a vast range of temperatures
 * shows where the energy changes, and later runs spend their time there. */
#ifndef SETTLE_SOLVERS_MAP_ANNEALER_H
#define SETTLE_SOLVERS_MAP_ANNEALER_H

#include "solvers/map/search.h"
#include "solvers/sampling/chains.h"

enum { SURVEY_STEPS = 64 };

/* It starts as {0}, lasts as long as the plan, and must not move. */
typedef struct {
    pool memory; /* of one solve */
    chain_model model;
    chain_set chains;
    float *energies;
    int32_t *states;               /* of all chains */
    double log_beta[SURVEY_STEPS]; /* rising evenly */
    double length[SURVEY_STEPS];   /* of the way from the first, in units of equal difficulty */
} annealer;

/* Whether `work` would be enough for a run of any use. The search must be on a reduced graph. */
bool annealing_fits(const map_search *search, double work);
/* Takes up the states that are left, and makes the first run. */
bool annealer_start(annealer *self, map_search *search, settle_error *error);
/* Cools all chains afresh with about this much work, and leaves in `search->trial` the best that
 * can be pieced together from them, which may be infeasible. */
bool annealer_run(annealer *self, map_search *search, double work, settle_error *error);

#endif
