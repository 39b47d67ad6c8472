/* From messages to marginals and the Bethe ln Z, in double precision, on all cores. */
#ifndef SETTLE_SOLVERS_BP_BETHE_H
#define SETTLE_SOLVERS_BP_BETHE_H

#include "solve/answer.h"
#include "solvers/bp/host_bp.h"

/* It leaves host->beliefs normalised. */
bool bethe_marginals(host_bp *host, marginal_set *out, settle_error *error);

#endif
