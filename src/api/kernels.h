#ifndef SETTLE_API_KERNELS_H
#define SETTLE_API_KERNELS_H

#include "solve/instance.h"

/* Records in a solve's result which of the user's kernel files it has used. It refuses a result
 * that owes nothing to those of solver.kernels. A solver compiles as it goes, so only now is that
 * known. */
bool account_for_kernels(const instance *solver, settle_result *result, settle_error *error);

/* `work` is NULL for the host. */
void describe_device(const workspace *work, settle_result *result);

#endif
