#ifndef SETTLE_SOLVERS_BP_BP_H
#define SETTLE_SOLVERS_BP_BP_H

#include "solve/solver.h"

/* Belief propagation, on factor graphs and grids. */
extern const solver_class bp_solver;
/* Belief propagation on a parity-check code, which has keys of its own. */
extern const solver_class ldpc_solver;
/* A junction tree. */
extern const solver_class exact_solver;

/* Whether the exact solver would take no more than a second or two. */
bool exact_is_quick(const settle_model *model, bool *quick, settle_error *error);

#endif
