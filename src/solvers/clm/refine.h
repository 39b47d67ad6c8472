/* The last word on a grouping of a dense or sparse f: on the host, in double precision, so that no
 * gain is lost beside a large weight. */
#ifndef SETTLE_SOLVERS_CLM_REFINE_H
#define SETTLE_SOLVERS_CLM_REFINE_H

#include "solvers/clm/dynamics.h"

/* Moves features, and the pieces that attraction holds together, until no such move gains. Sets the
 * objective and the worth, unless the monitor halts it before it starts. */
bool clm_refine(const clm *solver, monitor *watch, grouping *found, settle_error *error);
/* Only gives spare layers to the pieces of a group that nothing joins to the rest of it. */
bool clm_part(const clm *solver, monitor *watch, grouping *found, settle_error *error);

#endif
