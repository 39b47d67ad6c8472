/* Marginals from independent chains, and their error. Each chain's time is in two spells, an
 * earlier and a later, which tell apart noise, drift, and chains that are stuck in different
 * places. */
#ifndef SETTLE_SOLVERS_SAMPLING_TALLY_H
#define SETTLE_SOLVERS_SAMPLING_TALLY_H

#include "solvers/sampling/chain_model.h"

typedef struct {
    float *sums; /* [chance][chain] */
    double sweeps;
    double energy; /* its mean, at beta 1 */
} spell;

typedef struct {
    double error; /* the mean of the variables' */
    bool stuck;   /* chains disagree, and each keeps to its own opinion */
    bool drifts;  /* the spells differ by more than noise */
} verdict;

/* Fills in marginals by state and errors by variable. The earlier spell may be empty. */
verdict tally_spells(const chain_model *model, size_t chains, const spell spells[2],
                     double *marginals, double *errors);

#endif
