/* The extreme eigenvalues of a symmetric matrix, from its products with vectors. */
#ifndef SETTLE_SOLVERS_CLM_LANCZOS_H
#define SETTLE_SOLVERS_CLM_LANCZOS_H

#include "solve/monitor.h"

#include <stddef.h>
#include <stdint.h>

enum { LANCZOS_MOST = 100 };

typedef struct {
    double lowest, highest;
} spectrum;

typedef bool (*vector_product)(void *context, const float *vector, float *product,
                               settle_error *error);

/* Takes up to `steps` steps, and stops at a breakdown, when both ends have settled, or when the
 * monitor halts it. */
bool lanczos(vector_product multiply, void *context, size_t size, size_t steps, monitor *watch,
             spectrum *out, settle_error *error);

#endif
