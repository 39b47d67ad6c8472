/* For RATIOS: from a variable's messages to the log odds of its belief, and from those to a ratio
 * again. The signs of the messages are ignored; see graph_shared.h. */
/* Interface 6 */
#include "common.cl"
#include "graph_shared.h"

/* Its exponent is kept apart, where no number of factors can make it overflow. */
typedef struct {
    floatv mantissa;
    intv exponent;
} long_product;

#define EMPTY_PRODUCT ((long_product){1, 0})

INLINE long_product product_times(long_product product, floatv ratio) {
    const intv bits = as_intv(product.mantissa * fabs(ratio));
    return (long_product){as_floatv((bits & 0x7fffff) | as_int(1.0f)),
                          product.exponent + (bits >> 23) - 127};
}

INLINE floatv log_of_product(long_product product) {
    return to_floatv(product.exponent) * M_LN2_F + quick_log(product.mantissa);
}

INLINE floatv ratio_at(floatv odds) {
    return quick_exp(smaller(larger(odds, -SURE_ODDS), SURE_ODDS));
}
