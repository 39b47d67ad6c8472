/* How noisy one channel of a picture is, and which of its pixels are not to be believed. */
#ifndef SETTLE_PROBLEMS_LABELLING_NOISE_H
#define SETTLE_PROBLEMS_LABELLING_NOISE_H

#include "io/arrays/image.h"

typedef struct {
    float deviation; /* the standard one, of the noise here */
    bool is_impulse; /* a hot or dead pixel, or a grain of salt or pepper */
} pixel_noise;

bool noise_estimate(const image *grey, pixel_noise *out, settle_error *error);

#endif
