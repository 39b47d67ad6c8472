#include "solvers/exact/arithmetic.h"

#include <math.h>

double view_log(const tensor_view *view, size_t offset) {
    if (view->format.kind == LOGS)
        return ((const double *)view->data)[offset];
    const double mantissa = ((const float *)view->data)[offset];
    const int exponent = view->format.kind == WIDE
                             ? ((const int32_t *)view->data)[view->plane + offset]
                             : view->exponent;
    return (log(mantissa) + exponent * M_LN2) / view->format.gain;
}

bool numbers_encode(number_format format, const double *logs, size_t count, size_t plane,
                    void *words) {
    bool raised = false;
    float *floats = words;
    for (size_t i = 0; i < count; i++) {
        const bool zero = isinf(logs[i]);
        const double bits = logs[i] * format.gain * M_LOG2E;
        if (format.kind == WIDE) {
            floats[i] = zero ? 0 : (float)exp2(bits - floor(bits));
            ((int32_t *)words)[plane + i] = zero ? ZERO_EXPONENT : (int32_t)floor(bits);
        } else {
            floats[i] = zero ? 0 : (float)exp2(fmax(bits + CEILING_BITS, FLOOR_BITS));
            raised |= !zero && bits + CEILING_BITS < FLOOR_BITS;
        }
    }
    return raised;
}
