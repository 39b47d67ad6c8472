/* The one thing that is read from a picture's EXIF data: which way up it is stored. */
#ifndef SETTLE_IO_ARRAYS_EXIF_H
#define SETTLE_IO_ARRAYS_EXIF_H

#include "io/arrays/image.h"

typedef struct {
    bool transpose, mirror, flip; /* in this order, they turn the stored picture upright */
} orientation;

/* Of data that starts with its TIFF header. It is upright if there is no valid tag. */
orientation exif_orientation(const uint8_t *tiff, size_t size);

/* image_init(), for the picture that is stored as rows x cols. */
static inline bool upright_init(image *out, pool *owner, orientation turn, size_t rows, size_t cols,
                                size_t channels, settle_error *error) {
    return image_init(out, owner, turn.transpose ? cols : rows, turn.transpose ? rows : cols,
                      channels, error);
}

/* Where the stored pixel (r, c) belongs in it. */
static inline size_t upright_pixel(const image *out, orientation turn, size_t r, size_t c) {
    const size_t y = turn.transpose ? c : r, x = turn.transpose ? r : c;
    return (turn.flip ? out->rows - 1 - y : y) * out->cols + (turn.mirror ? out->cols - 1 - x : x);
}

#endif
