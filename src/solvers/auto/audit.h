/* How far BP's marginals are from the true ones, judged from those marginals in a few passes over
 * the model.
 *
 * BP errs in two ways. A loop moves each belief on it by about the product of the correlations
 * along it. And a cluster of strongly tied variables has other joint states, of which BP knows
 * nothing. */
#ifndef SETTLE_SOLVERS_AUTO_AUDIT_H
#define SETTLE_SOLVERS_AUTO_AUDIT_H

#include "solvers/auto/link_graph.h"

typedef struct {
    double mean, largest; /* of the variables' errors */
    /* What the loops add to BP's ln Z: as far as that is known, and with all of them of one sign.
     */
    double log_z_gain, log_z_gross;
    /* No variable's neighbours can move it by as much as they move in all. By Dobrushin's
     * condition, the model then has one mode. */
    bool is_weak;
} audit;

/* `marginals` is by state, and `errors` by variable. */
bool audit_beliefs(const link_graph *graph, const float *marginals, float *errors, audit *found,
                   settle_error *error);

#endif
