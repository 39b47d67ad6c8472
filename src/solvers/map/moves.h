/* Moves by minimum cuts, on a model whose factors all have two variables. In a move each variable
 * either keeps its state or takes one other, and a cut makes the best of all such choices. */
#ifndef SETTLE_SOLVERS_MAP_MOVES_H
#define SETTLE_SOLVERS_MAP_MOVES_H

#include "solvers/map/search.h"

/* If no variable has more than two states left and their couplings attract, one move finds the best
 * assignment and proves it. Some variables' states may be read in reverse for that. Otherwise this
 * does nothing. */
bool cut_if_exact(map_search *search, settle_error *error);

/* Offers each state in turn to all variables (Boykov, Veksler and Zabih 2001), until none gains or
 * the search has spent `limit`. It starts from the best assignment, if there is one. */
bool cut_by_expansion(map_search *search, double limit, settle_error *error);

#endif
