/* What the CLM's methods share. */
#ifndef SETTLE_SOLVERS_CLM_DYNAMICS_H
#define SETTLE_SOLVERS_CLM_DYNAMICS_H

#include "solve/solver.h"
#include "solvers/clm/lanczos.h"
#include "solvers/clm/levelling.h"
#include "solvers/clm/operator.h"

typedef struct clm {
    const interaction *f;
    const settle_options *options;
    workspace *work;
    clm_operator *op;
    clm_layout layout;
    uint32_t seed;
    double products;
    levelling level;
    struct clm *levelled; /* the same on the levelled f, if that is annealed too */
    bool untraced;

    buffer z, product, z_old, product_old, sums, last_sums, agreement, labels, orders, state;
    kernel *start, *update, *tick, *harden, *assess, *move;
} clm;

/* What a method ends with. A feature in the ground has the label f->layers. */
typedef struct {
    int32_t *labels;
    double objective, worth; /* Q; and Q with the ground's part */
    double energy;
    double inhibition; /* the starting J, at which energies are given */
    uint32_t iterations;
} grouping;

extern const key sclm_keys[], anneal_keys[], aclm_keys[];

/* Each sets the result's status. */
bool sclm_run(clm *self, monitor *watch, grouping *out, settle_error *error);
bool anneal_run(clm *self, monitor *watch, grouping *out, settle_error *error);
bool aclm_run(clm *self, monitor *watch, grouping *out, settle_error *error);

static inline size_t clm_jobs(const clm *self) {
    return (size_t)self->layout.restarts * self->layout.parts;
}
#define JOBS(self) clm_jobs(self), STRUCT((self)->layout)

/* product = f z */
void clm_multiply(clm *self);
bool clm_spectrum(clm *self, monitor *watch, size_t steps, spectrum *out, settle_error *error);
/* The paper's J: `margin` times the largest of the eigenvalues' sizes, `row_bound` and
 * the ground. */
double clm_inhibition(const clm *self, spectrum ends, double row_bound, double margin);

/* Takes labels from Z, polishes them for up to `rounds`, and keeps the best restart. `scale` is
 * the size of f's eigenvalues. Sets the labels, the objective and the worth. */
bool clm_label(clm *self, monitor *watch, uint32_t rounds, double scale, grouping *out,
               settle_error *error);

#endif
