#ifndef SETTLE_CLM_CLM_H
#define SETTLE_CLM_CLM_H

#include "model/solver.h"

/* The competitive layer model. */
extern const solver_class clm_solver;

#endif
