/* Climbs a smooth function by limited-memory BFGS, one step at a time. */
#ifndef SETTLE_SOLVERS_LEARN_LBFGS_H
#define SETTLE_SOLVERS_LEARN_LBFGS_H

#include "base/pool.h"

/* Gives a value of -inf or NaN where there is none, and the line search then steps back. A
 * coordinate may be infinite if its slope is 0. */
typedef bool (*objective_function)(void *context, const double *point, double *value,
                                   double *slopes, settle_error *error);

enum { REMEMBERED_STEPS = 12 };

typedef struct {
    objective_function objective;
    void *context;
    size_t size;
    double value, *point, *slopes;

    double *direction, *trial, *trial_slopes;
    struct past_step {
        double *move, *fall;  /* of the point; of the slopes */
        double product;       /* of those two */
    } past[REMEMBERED_STEPS]; /* the latest first */
    size_t remembered;
} lbfgs;

/* The caller then fills in the point, its value and its slopes. */
bool lbfgs_init(lbfgs *out, pool *owner, size_t size, objective_function objective, void *context,
                settle_error *error);
/* If it has `moved`, the function was last called at the new point. */
bool lbfgs_step(lbfgs *self, bool *moved, settle_error *error);

#endif
