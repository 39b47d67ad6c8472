/* The keys that set a budget of counted work. Work is counted in the multiply-adds that a device
 * does in the same time; two CPU cores do about 4e10 of them in a second. */
#ifndef SETTLE_SOLVE_EFFORT_H
#define SETTLE_SOLVE_EFFORT_H

#include "solve/solver.h"

extern const key effort_keys[], tensor_keys[], sample_keys[];

#define EFFORT_HELP "the most work, where 1 is up to about 10 s on two CPU cores"
#define EFFORT_RANGE .min = 1e-9, .max = 1e12

/* The key `effort`, times the share that this solver has been given. */
double effort_of(const solver_context *context);
/* For a solver that improves for as long as it runs. It grows with a model of over a million
 * messages. */
double budget_at_effort(const settle_model *model, double effort);
double effort_budget(const solver_context *context);
/* The same, for solver_class.cost. */
bool effort_cost(void *state, const solver_context *context, double *operations,
                 settle_error *error);

/* How many of BP's sweeps take as long on this model as `sweeps` would on a sparse one with as many
 * variables. */
uint32_t effort_sweeps(const settle_model *model, uint32_t sweeps);

/* The most entries that `max_width` allows a tensor. */
double widest_tensor(const settle_options *options);

#endif
