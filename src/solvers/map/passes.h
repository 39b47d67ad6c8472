/* The dual's passes over a factor graph, on the host, in double precision. Variables take their
 * turns in order, forward and then backward, and each gives its belief to the factors that lead on
 * (Kolmogorov 2015). News then runs the length of a chain in one pass, where a sweep of colours
 * only lets it seep along. */
#ifndef SETTLE_SOLVERS_MAP_PASSES_H
#define SETTLE_SOLVERS_MAP_PASSES_H

#include "solvers/bp/host_bp.h"

typedef struct {
    host_bp host;
    double *moved;   /* as graph_bound() takes it */
    uint32_t *order; /* of the variables; the one that decode_assignment() follows */
    uint8_t *leads;  /* by edge: whether its factor has an earlier variable, and a later one */
} dual_passes;

bool passes_init(dual_passes *self, pool *owner, const reduced_graph *reduced, settle_error *error);
/* From the host's messages, with each belief shared equally, as a device's sweeps leave it. */
void passes_start(dual_passes *self);
void passes_go_and_return(dual_passes *self);

#endif
