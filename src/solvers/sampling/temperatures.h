/* What the energies at a series of temperatures tell: log Z, and where tempering needs its levels.
 */
#ifndef SETTLE_SOLVERS_SAMPLING_TEMPERATURES_H
#define SETTLE_SOLVERS_SAMPLING_TEMPERATURES_H

#include <stddef.h>

/* Running moments of the energy at one beta. A series of them has beta falling from 1 to 0. */
typedef struct {
    double beta;
    double count, mean, squares; /* the last, of the differences from the mean */
} energy_moments;

void moments_add(energy_moments *self, const float *energies, size_t count);

/* log Z at beta 1 less log Z at beta 0, whose slope in beta is the mean energy. */
double temperatures_log_ratio(const energy_moments *series, size_t count);
/* How many levels tempering needs for about half of its swaps to be accepted. */
double temperatures_needed(const energy_moments *series, size_t count);
/* Betas from 1 to 0 between which swaps are equally likely. */
void temperatures_space(const energy_moments *series, size_t count, double *betas, size_t levels);

#endif
