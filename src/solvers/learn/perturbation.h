/* Where two states of a hidden variable are alike in every table, the cases favour neither, and no
 * step of EM or of the gradient parts them. So a fit that has come to rest is perturbed, and climbs
 * again: from a saddle it then gets higher, and from a top it comes back. */
#ifndef SETTLE_SOLVERS_LEARN_PERTURBATION_H
#define SETTLE_SOLVERS_LEARN_PERTURBATION_H

#include "solvers/learn/fit.h"

typedef struct {
    double *spread;  /* by table: the range of the noise in its logs, or 0 */
    double *numbers; /* by entry */
    bool is_needed;  /* some table has a spread */
} perturbation;

/* Finds the tables that bear on the cases, and whose variables no case observes all together. */
bool perturbation_plan(perturbation *out, fit *state, settle_error *error);
/* Adds noise to those of their entries that had a count when the fit was last measured. */
void perturbation_apply(const perturbation *self, const fit *state, uint32_t key);

#endif
