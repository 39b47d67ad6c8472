#include "views/scale.h"

#include <math.h>

static const double ROUNDING = 1e-12;
static const double FURTHEST_EXPONENT = 100; /* so that the scale is a float */

double top_gap(const double *logs, size_t count) {
    double top = -INFINITY, low = INFINITY, next = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        top = logs[i] > top ? logs[i] : top;
        low = logs[i] < low && isfinite(logs[i]) ? logs[i] : low;
    }
    const double level = top - ROUNDING * (fabs(top) + fmin(top - low, 1));
    for (size_t i = 0; i < count; i++)
        next = logs[i] > next && logs[i] < level ? logs[i] : next;
    return isfinite(next) ? top - next : 0;
}

void gap_total_add(gap_total *total, double gap) {
    if (gap == 0)
        return;
    total->exponents += ilogb(gap);
    total->count++;
}

static double typical_exponent(gap_total total) {
    return total.count ? floor(total.exponents / (double)total.count + 0.5) : INFINITY;
}

double scale_for(gap_total unaries, gap_total tables) {
    const double exponent = fmin(typical_exponent(unaries), typical_exponent(tables));
    return isinf(exponent) ? 1 : exp2(-fmax(fmin(exponent, FURTHEST_EXPONENT), -FURTHEST_EXPONENT));
}
