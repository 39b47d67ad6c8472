#include "solvers/bp/convergence_rate.h"

#include <math.h>

bool convergence_rate_is_known(const convergence_rate *self, const bp_findings *found) {
    return self->first_residual >= M_E * found->messages.largest;
}

/* T, from a fall that took so many sweeps. Rounding does not shrink, and does not add up either. */
static double horizon(double sweeps, double before, double now, bool at_rest) {
    const double fall = now > 0 ? log(before / now) : INFINITY;
    if (at_rest)
        return sweeps / fmax(fall, 1);
    return fall > 0 ? sweeps / fall : INFINITY;
}

double convergence_distance(convergence_rate *self, uint32_t iteration, const bp_findings *found,
                            double pace, bool at_rest) {
    const double step = found->beliefs.largest;
    if (step == 0)
        return 0;
    double sweeps = horizon(iteration, self->first_residual, found->messages.largest, at_rest);
    if (self->first_pass == 0) {
        self->first_pass = iteration;
        self->first_step = step;
    } else if (iteration > self->first_pass && !at_rest) {
        sweeps = fmax(sweeps, horizon(iteration - self->first_pass, self->first_step, step, false));
    }
    /* Messages can slide against each other for ever while the beliefs stand still, so at rest only
     * a step too small to be seen can be adding up. */
    const double repeated = at_rest ? fmin(step, self->resolution) : step * pace;
    return fmin(step + repeated * sweeps, 1);
}
