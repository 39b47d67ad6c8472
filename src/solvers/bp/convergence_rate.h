/* How far a run is from its fixed point, judged by its rate of progress. If a sweep would move the
 * beliefs by `step`, and steps shrink by a factor of e in T sweeps, they add up to step x T. */
#ifndef SETTLE_SOLVERS_BP_CONVERGENCE_RATE_H
#define SETTLE_SOLVERS_BP_CONVERGENCE_RATE_H

#include "bp/bp_shared.h"

#include <stdbool.h>
#include <stdint.h>

/* The slower of two rates counts: that since the start, and that since a check first passed. */
typedef struct {
    double resolution;     /* the smallest step that the run follows */
    double first_residual; /* the largest, in the first iteration */
    uint32_t first_pass;   /* its iteration, or 0 */
    double first_step;
} convergence_rate;

/* Whether the residuals have fallen enough for there to be a rate at all. */
bool convergence_rate_is_known(const convergence_rate *self, const bp_findings *found);
/* From a check that passed, as a probability. With momentum, a sweep goes as far as `pace` plain
 * ones. `at_rest` says that what still moves is rounding. */
double convergence_distance(convergence_rate *self, uint32_t iteration, const bp_findings *found,
                            double pace, bool at_rest);

#endif
