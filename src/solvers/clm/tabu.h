/* Tabu search on the host, in double precision: it takes the best move even if that loses, and a
 * feature that has moved is then tabu for a while. So it passes from one way of meeting heavy
 * constraints to the next by the light weights, which a device's floats and temperatures do not
 * see. */
#ifndef SETTLE_SOLVERS_CLM_TABU_H
#define SETTLE_SOLVERS_CLM_TABU_H

#include "model/interaction.h"
#include "solve/monitor.h"

/* Whether f is small enough, and has a bound on its groups. */
bool tabu_suits(const interaction *f);
/* Leaves the best labels that it has passed. `work` is the most that it may do, in the units of
 * effort_budget(), and then what it has done. */
bool tabu_search(const interaction *f, int32_t *labels, uint32_t key, double *work, monitor *watch,
                 settle_error *error);

#endif
