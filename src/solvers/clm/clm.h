#ifndef SETTLE_SOLVERS_CLM_CLM_H
#define SETTLE_SOLVERS_CLM_CLM_H

#include "solve/solver.h"

/* The competitive layer model. */
extern const solver_class clm_solver;

#endif
