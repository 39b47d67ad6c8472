/* All the ways to a best assignment, around one search. This is what `auto` does for MAP where
 * contraction does not fit, and so it has no row in the table of solvers. If it may decline, it
 * only tries whether one cut is exact. */
#ifndef SETTLE_SOLVERS_MAP_PORTFOLIO_H
#define SETTLE_SOLVERS_MAP_PORTFOLIO_H

#include "solve/solver.h"

extern const solver_class portfolio_solver;

#endif
