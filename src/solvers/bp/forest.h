/* BP on a model with no loops. It has one fixed point, which is the exact answer, and which one
 * pass in from the leaves and one back out reach at any depth. */
#ifndef SETTLE_SOLVERS_BP_FOREST_H
#define SETTLE_SOLVERS_BP_FOREST_H

#include "model/model.h"
#include "solve/monitor.h"
#include "solvers/bp/host_bp.h"

/* False too for a grid whose tables would not fit in a gibibyte as a factor graph's. */
bool is_forest(const settle_model *model, bool *answer, settle_error *error);

/* Sets the messages and beliefs, unless `watch` halts it. That may be NULL. */
bool forest_pass(host_bp *host, monitor *watch, settle_error *error);
/* The largest difference of a probability between the host's beliefs and the exact ones. */
bool forest_distance(host_bp *host, double *distance, settle_error *error);

#endif
