/* The image processing that problems need. An output may be the same structure as its input. */
#ifndef SETTLE_IMAGING_FILTERS_H
#define SETTLE_IMAGING_FILTERS_H

#include "io/arrays/image.h"

/* `at` moved by `by`, and kept within 0 .. size - 1. */
static inline size_t clamped(size_t at, int by, size_t size) {
    const ptrdiff_t moved = (ptrdiff_t)at + by;
    return moved < 0 ? 0 : (size_t)moved < size ? (size_t)moved : size - 1;
}

/* Whether its channels differ. */
bool image_has_colour(const image *from);
bool image_copy(const image *from, image *out, pool *owner, settle_error *error);
/* Rec. 601 luma; of other channels than red, green and blue, their mean. */
bool image_to_grey(const image *from, image *out, pool *owner, settle_error *error);
/* CIE L*a*b* of a grey or sRGB image, over 100. */
bool image_to_lab(const image *from, image *out, pool *owner, settle_error *error);
/* Each new pixel is the mean of the area that it covers. */
bool image_resize(const image *from, size_t rows, size_t cols, image *out, pool *owner,
                  settle_error *error);

/* Blurs over about `reach` pixels, but not across differences much above `contrast`, which may be
 * infinite: the recursive domain transform of Gastal and Oliveira (2011). */
bool image_smooth(image *target, double reach, double contrast, settle_error *error);

/* The local strength of a grey image in each band of a Gabor bank, as 12 channels. */
bool image_texture(const image *grey, image *out, pool *owner, settle_error *error);

#endif
