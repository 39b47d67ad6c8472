/* Brings a picture to the range from 0 to 1 that measures of likeness expect. Sensors of 10 to 14
 * bits fill little of their 16, haze takes contrast away, and an array may be in any unit. */
#ifndef SETTLE_IMAGING_EXPOSURE_H
#define SETTLE_IMAGING_EXPOSURE_H

#include "io/arrays/image.h"

/* A value becomes gain x (value - black), in all channels alike. */
typedef struct {
    double black, gain;
    bool overflows; /* the picture has values outside 0 to 1 */
} exposure;

#define AS_STORED ((exposure){.gain = 1})

/* What stretches the picture over the range: hot pixels aside, and short of making its noise pass
 * for detail. It leaves a picture of ordinary contrast as it is. */
bool exposure_find(const image *from, exposure *out, settle_error *error);

/* Whether the picture as it is stored is of no use, even to look at. */
static inline bool exposure_is_needed(exposure by) {
    return by.overflows || by.gain >= 4;
}

/* What lies beyond the range stays apart from its ends, by at most OVERSHOOT. */
#define OVERSHOOT 0.5F
void image_expose(image *target, exposure by);

/* Brings a channel that is far fainter than another, as one stain may be, towards that one's range,
 * unless it holds only noise. */
bool image_balance(image *target, settle_error *error);

#endif
