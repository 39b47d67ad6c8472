/* The table of solvers, and what the runner needs of one beyond the public calls. */
#ifndef SETTLE_API_SOLVER_H
#define SETTLE_API_SOLVER_H

#include "device/workspace.h"
#include "problems/problem.h"
#include "settle/solver.h"
#include "solve/solver.h"

/* NULL past the last. */
const solver_class *solver_class_at(size_t index);
/* `name` may be NULL or "auto", for the first that suits. */
const solver_class *solver_class_for(model_kind model, const char *name, settle_error *error);
/* `problem` may be NULL. */
settle_options *solver_options_new(const solver_class *class, const problem_kind *problem,
                                   settle_error *error);

/* Where a solver gets its device, if it comes to need one. */
typedef struct {
    settle_device *(*get)(void *context, settle_error *error);
    void *context;
} device_source;

settle_solver *solver_new(device_source devices, const settle_model *model,
                          const settle_options *options, settle_error *error);
/* Catches up with the model, and plans again if that is called for. A solve starts with this. */
bool solver_prepare(settle_solver *solver, settle_error *error);

/* NULL for a solver on the host. */
const workspace *solver_workspace(const settle_solver *solver);
/* The last result, which is then the caller's to free. */
settle_result *solver_take_result(settle_solver *solver);

#endif
