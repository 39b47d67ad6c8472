/* What makes an image's interaction small: few colours, and Gaussians of low rank. */
#ifndef SETTLE_SOLVERS_CLM_PALETTE_H
#define SETTLE_SOLVERS_CLM_PALETTE_H

#include "base/pool.h"

#include <stdint.h>

typedef struct {
    size_t count;
    float *colours;      /* count x channels: the mean of each one's points */
    uint32_t *colour_of; /* by point */
} palette;

/* Splits the box of most variance in two until there are `most`, or each holds one value. */
bool palette_build(palette *out, pool *owner, const float *points, size_t count, size_t channels,
                   size_t most, settle_error *error);

/* Factors exp(-|a - b|^2 / 2) over some points as U U', by Cholesky's method with pivoting. U is
 * count x `most`, zeroed. Stops when no entry is off by more than `tolerance`, or at `most`
 * columns; returns how many it used, and sets `left` to that bound. */
size_t gaussian_factor(const float *points, size_t count, size_t channels, size_t most,
                       double tolerance, float *factor, double *left);

#endif
