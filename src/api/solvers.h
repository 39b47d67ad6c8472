/* The table of solvers, and their options. */
#ifndef SETTLE_API_SOLVERS_H
#define SETTLE_API_SOLVERS_H

#include "device/replacements.h"
#include "problems/problem.h"
#include "solve/solver.h"

extern const solver_class *const solvers[];

/* The distinct names, for a key's choices; NULL past the last. */
const char *solver_name_at(size_t index);
/* `name` may be NULL, for the default. The error says which would do. */
const solver_class *solver_class_for(model_kind model, const char *name, settle_error *error);

/* The defaults. `problem` may be NULL. */
settle_options *solver_options_new(const solver_class *class, model_kind model,
                                   const problem_kind *problem, settle_error *error);
/* Once all keys are given: checks the task, and returns the solver that the options come down to.
 */
const solver_class *solver_options_narrow(settle_options *options, model_kind model,
                                          const replacements *kernels, settle_error *error);
/* The same for a config. It reads the user's kernels itself, and leaves their faults to the run. */
const solver_class *solver_options_finish(settle_options *options, model_kind model,
                                          settle_error *error);
/* Gives the WANT_ bit of an extra, such as "messages", if this solver and task can fill it. */
bool solver_can_save(const settle_options *options, model_kind model, const char *extra,
                     unsigned *bit, settle_error *error);
/* False for one that may turn out not to. */
bool solver_surely_needs_device(const settle_options *options, model_kind model);
/* For a solver that splits: why several ranks cannot work on this model together; else NULL. */
const char *solver_obstacle(const settle_options *options, const settle_model *model,
                            unsigned wanted, size_t parts);

#endif
