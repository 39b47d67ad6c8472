/* The two pictures of a stereo pair, which have one size and the same channels. */
#ifndef SETTLE_PROBLEMS_LABELLING_STEREO_PAIR_H
#define SETTLE_PROBLEMS_LABELLING_STEREO_PAIR_H

#include "io/arrays/image.h"

enum { CENSUS_BITS = 24 };

typedef struct {
    image left, right;
    /* For each pixel, a bit for each other of its 5 x 5 square: whether that is darker. */
    const uint32_t *left_census, *right_census;
    bool reversed; /* things lie further right in `right`, and not further left */
} stereo_pair;

static inline uint32_t census_distance(uint32_t a, uint32_t b) {
    uint32_t bits = a ^ b;
    bits -= bits >> 1 & 0x55555555U;
    bits = (bits & 0x33333333U) + (bits >> 2 & 0x33333333U);
    return ((bits + (bits >> 4)) & 0x0F0F0F0FU) * 0x01010101U >> 24;
}

/* Gives the right picture the tones of the left, whatever the cameras' gains, offsets and curves,
 * and fills in the rest of the pair. */
bool pair_align(stereo_pair *pair, size_t disparities, pool *scratch, settle_error *error);

#endif
