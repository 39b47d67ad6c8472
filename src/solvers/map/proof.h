/* A good assignment and a good bound rule most states out. What is left of the model may then be
 * narrow enough to contract, which proves the best assignment. */
#ifndef SETTLE_SOLVERS_MAP_PROOF_H
#define SETTLE_SOLVERS_MAP_PROOF_H

#include "solvers/exact/contractor.h"
#include "solvers/map/dual.h"

typedef struct {
    contractor engine;
    double last_choices; /* log2 of the assignments that were left at the last try; INFINITY at
                            first */
} prover;

/* It contracts only if far fewer assignments are left than when it last tried. */
bool prover_try(prover *self, map_search *search, const graph_dual *dual, settle_error *error);

#endif
