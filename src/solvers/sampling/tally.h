/* Marginals from independent chains, and their error. Each chain's time is in two epochs, an
 * earlier and a later, which tell apart noise, drift, and chains that are stuck in different
 * places. */
#ifndef SETTLE_SOLVERS_SAMPLING_TALLY_H
#define SETTLE_SOLVERS_SAMPLING_TALLY_H

#include "solvers/sampling/chain_model.h"

typedef struct {
    float *sums; /* [chance][chain] */
    double sweeps;
    double energy; /* its mean, at beta 1 */
} epoch;

typedef struct {
    double error; /* the mean of the variables' */
    bool stuck;   /* chains disagree, and each keeps to its own opinion */
    bool drifts;  /* the epochs differ by more than noise */
} diagnosis;

/* Fills in marginals by state and errors by variable. The earlier epoch may be empty. */
diagnosis tally_epochs(const chain_model *model, size_t chains, const epoch epochs[2],
                       double *marginals, double *errors);

#endif
