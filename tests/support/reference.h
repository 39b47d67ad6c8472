/* Plain references in double precision, written from the formulas. They share nothing with the
 * solvers but the models and the random numbers. */
#ifndef SETTLE_TESTS_REFERENCE_H
#define SETTLE_TESTS_REFERENCE_H

#include "model/model.h"

/* By trying every assignment. `marginals` is variables x widest. */
typedef struct {
    double log_z, best_score, mean_log_weight;
    double *marginals;
} enumeration;

enumeration enumerate(const settle_model *model, pool *owner);
/* The joint marginal of some variables, the last of them varying fastest. */
double *enumerate_joint(const settle_model *model, const uint32_t *variables, size_t count,
                        pool *owner);
uint32_t cardinality_of(const settle_model *model, size_t variable);
/* The log of one assignment's weight, with beta. */
double assignment_log_weight(const settle_model *model, const int32_t *labels);

/* BP on an Ising grid. A message is the probability of state 0; number 2 f goes to the first
 * variable of edge f, and 2 f + 1 to the second. */
typedef struct {
    const grid_model *grid;
    size_t count;
    size_t *target;
    double *coupling, *message, *candidate, *residual;
    double *log_odds; /* by site */
    size_t (*into)[4];
    size_t *degree;
} ising_reference;

ising_reference ising_start(const grid_model *grid, pool *owner);
/* Sets the candidates, residuals and beliefs; returns how many residuals exceed `tolerance`. */
size_t ising_measure(ising_reference *bp, double tolerance);
/* Whether a message has the largest residual of any partition, or with `own`, of its own. */
bool ising_wins(const ising_reference *bp, size_t message, bool own);
void ising_commit(ising_reference *bp, size_t message, double damping);

/* One step of the paper's update on Z, features x layers. Returns the energy before it. */
double sclm_step(const double *f, double *z, size_t features, size_t layers, double inhibition,
                 pool *scratch);
/* The largest size of an eigenvalue, by power iteration on f^2. */
double spectral_radius(const double *f, size_t features, pool *scratch);
/* f of a grey image, whose values run from 0 to 1. */
double *grey_interaction(const float *grey, size_t rows, size_t cols, pool *owner);

#endif
