/* The best assignment is the same at any scale of the log potentials, but a tolerance is not. So
 * min-sum first multiplies them by the power of two that brings a typical gap near 1, a gap being
 * the step from a table's largest entry down to its next. Ranges would not do: one huge cost that
 * stands for a hard constraint would hide all the others. */
#ifndef SETTLE_VIEWS_SCALE_H
#define SETTLE_VIEWS_SCALE_H

#include <stddef.h>

typedef struct {
    double exponents; /* of two, summed */
    size_t count;
} gap_total;

/* 0 if all finite entries are the same, but for rounding. */
double top_gap(const double *logs, size_t count);
/* Passes over a gap of 0. */
void gap_total_add(gap_total *total, double gap);
/* The finer of the two decides. */
double scale_for(gap_total unaries, gap_total tables);

#endif
