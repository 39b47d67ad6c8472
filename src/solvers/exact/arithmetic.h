/* The three ways in which tensors hold numbers; exact_numbers.cl has the device's side. */
#ifndef SETTLE_SOLVERS_EXACT_ARITHMETIC_H
#define SETTLE_SOLVERS_EXACT_ARITHMETIC_H

#include "solvers/exact/layout.h"

typedef enum {
    LOGS,   /* doubles, on the host */
    FLOATS, /* under one scale for each tensor: the fastest, but of limited range */
    WIDE,   /* a float and an exponent for each entry */
} arithmetic;

typedef struct {
    arithmetic kind;
    /* Multiplies logs on their way to the device. That moves no maximum, and makes a wide number's
     * 50 bits count whatever the model's scale. For sums it is 1. */
    double gain;
} number_format;

static inline size_t words_in(arithmetic kind) {
    return kind == FLOATS ? 1 : 2;
}

/* A tensor that the host can read, in any format. */
typedef struct {
    layout form;
    number_format format;
    const void *data;
    size_t plane; /* of wide numbers */
    int exponent; /* of floats */
} tensor_view;

double view_log(const tensor_view *view, size_t offset);

/* Writes logs, of which the largest is 0, as the device's words. Floats get the exponent
 * -CEILING_BITS. Returns whether any was raised to the floor. */
bool numbers_encode(number_format format, const double *logs, size_t count, size_t plane,
                    void *words);

#endif
