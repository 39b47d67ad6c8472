#include "solvers/sampling/temperatures.h"

#include <math.h>

void moments_add(energy_moments *self, const float *energies, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double before = energies[i] - self->mean;
        self->mean += before / ++self->count;
        self->squares += before * (energies[i] - self->mean);
    }
}

static double variance_of(const energy_moments *self) {
    return self->squares / fmax(self->count - 1, 1);
}

/* The trapezium rule, corrected by the slope of the mean energy, which is its variance. */
double temperatures_log_ratio(const energy_moments *series, size_t count) {
    double sum = 0;
    for (const energy_moments *cold = series, *hot = cold + 1; hot < series + count;
         cold++, hot++) {
        const double step = cold->beta - hot->beta, rise = fabs(cold->mean - hot->mean),
                     bend = step * (variance_of(hot) - variance_of(cold)) / 12;
        sum += step * ((cold->mean + hot->mean) / 2 + fmax(-rise / 2, fmin(bend, rise / 2)));
    }
    return sum;
}

/* The chance that a swap between two near betas is refused (Syed, Bouchard-Cote, Deligiannidis and
 * Doucet, 2022), if energies are normal. A leap in the mean shows a variance that neither end has.
 */
static double barrier_after(const energy_moments *cold) {
    const energy_moments *hot = cold + 1;
    const double step = cold->beta - hot->beta,
                 spread = step * (sqrt(variance_of(cold)) + sqrt(variance_of(hot))) / 2;
    return fmax(spread, sqrt(step * fmax(cold->mean - hot->mean, 0))) / sqrt(M_PI) + 1e-3 * step;
}

static double barrier_of(const energy_moments *series, size_t count) {
    double sum = 0;
    for (size_t i = 0; i + 1 < count; i++)
        sum += barrier_after(&series[i]);
    return sum;
}

double temperatures_needed(const energy_moments *series, size_t count) {
    return ceil(2 * barrier_of(series, count)) + 2;
}

void temperatures_space(const energy_moments *series, size_t count, double *betas, size_t levels) {
    const double each = barrier_of(series, count) / (double)(levels - 1);
    double passed = 0;
    const energy_moments *cold = series;
    for (size_t level = 0; level + 1 < levels; level++) {
        const double wanted = each * (double)level;
        while (cold + 2 < series + count && passed + barrier_after(cold) <= wanted)
            passed += barrier_after(cold++);
        betas[level] =
            cold->beta + (cold[1].beta - cold->beta) * (wanted - passed) / barrier_after(cold);
    }
    betas[levels - 1] = 0;
}
