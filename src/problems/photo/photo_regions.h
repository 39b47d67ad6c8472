#ifndef SETTLE_PROBLEMS_PHOTO_PHOTO_REGIONS_H
#define SETTLE_PROBLEMS_PHOTO_PHOTO_REGIONS_H

#include "io/arrays/image.h"
#include "solve/result.h"

/* Turns the result's labels, which are the groups of the pixels of `small`, into connected regions
 * of the photograph, and sets `groups` to their count. `marks` has its scribbles, or is NULL; the
 * group of a scribble has its number. */
bool photo_regions(const image *photo, const image *small, const int32_t *marks,
                   settle_result *result, settle_error *error);

#endif
