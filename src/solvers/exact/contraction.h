/* Contracts a network along a plan, slice by slice: up the tree, and back down for marginals or
 * assignments. */
#ifndef SETTLE_SOLVERS_EXACT_CONTRACTION_H
#define SETTLE_SOLVERS_EXACT_CONTRACTION_H

#include "solvers/exact/device_tensors.h"
#include "solvers/exact/findings.h"

/* `device` has adopted the plan, or is NULL for one of logs. If `watch`, which may be NULL, halts
 * the work, the findings are of no use. With ranks, all must call it. */
bool contract(const network *net, const contraction_plan *plan, device_tensors *device, ranks *all,
              monitor *watch, findings *out, settle_error *error);

#endif
