/* A model's modes, each as the independent variables that come closest to it: a fixed point of
 * q(x_i) ~ exp E[log weight | x_i]. Unlike BP, that iteration converges from any start. */
#ifndef SETTLE_SOLVERS_MODES_MEAN_FIELD_H
#define SETTLE_SOLVERS_MODES_MEAN_FIELD_H

#include "solve/monitor.h"
#include "solvers/modes/mode_list.h"

enum { RANDOM_STARTS = 6 };

/* Starts from no bias at all, from each state's corner, from the marginals or else the labels of
 * each hint, and at random; and then from mixtures of the modes' blocks. It finds none if the
 * budget is too small for that. */
bool modes_find(mode_list *self, const settle_result *const *hints, size_t hint_count,
                monitor *watch, settle_error *error);

#endif
