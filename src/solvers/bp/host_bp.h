/* BP's arithmetic on the host, in double precision. Messages are logs, at first_value[edge], with
 * any finite value in a state that is ruled out; beliefs are unnormalised logs, by state. */
#ifndef SETTLE_SOLVERS_BP_HOST_BP_H
#define SETTLE_SOLVERS_BP_HOST_BP_H

#include "bp/bp_shared.h"
#include "views/factor.h"

typedef struct {
    const reduced_graph *reduced;
    bool max_product;
    double *messages, *beliefs;
    double *cavities;        /* of one factor, slot after slot */
    double *joint;           /* of one factor, by entry */
    double *row;             /* room for three of one variable */
    uint32_t failed_decodes; /* in a row; see decode.c */
} host_bp;

bool host_bp_init(host_bp *host, pool *owner, const reduced_graph *reduced, bool max_product,
                  settle_error *error);

/* Sets one variable's belief from its messages, or all. */
void host_believe(host_bp *host, uint32_t variable);
void host_believe_all(host_bp *host);

/* Fills `cavities` for a factor. */
void host_load_cavities(host_bp *host, uint32_t factor);

/* Makes logs of weights a message: they sum to 1 over the variable's live states. */
void host_normalise(const host_bp *host, uint32_t variable, double *message);
void host_candidate(host_bp *host, uint32_t edge, double *candidate);
double host_residual(const host_bp *host, uint32_t edge, const double *candidate);
/* How far its target's belief would move, faint states included (see bp_shared.h). */
double host_belief_move(host_bp *host, uint32_t edge, const double *candidate);

/* An engine's check(). */
bp_findings host_check(host_bp *host, double tolerance);

#endif
