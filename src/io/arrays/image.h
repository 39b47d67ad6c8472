/* PNG, JPEG and PNM images, known by their content. */
#ifndef SETTLE_IO_ARRAYS_IMAGE_H
#define SETTLE_IO_ARRAYS_IMAGE_H

#include "base/text.h"
#include "io/arrays/npy.h"

#include <stdint.h>

enum { FEW_CHANNELS = 4 }; /* an axis this short is no side of an image or a volume */

typedef struct {
    size_t rows, cols, channels; /* three are red, green and blue */
    float *values;               /* a file's are from 0 to 1, with its transparency laid on white */
    uint32_t white;              /* the stored value of 1 */
    bool *clear; /* by pixel of a PNG with transparency: nothing is there; else NULL */
} image;

bool image_read(file_source source, image *out, pool *owner, settle_error *error);
/* Floats stay as they are. Whole numbers are over 65535 if they have 16 bits, else over 255. */
bool image_from_array(const ndarray *array, image *out, pool *owner, settle_error *error);
bool is_image(file_source source);
/* Checks the size against the limits. */
bool image_init(image *out, pool *owner, size_t rows, size_t cols, size_t channels,
                settle_error *error);

/* From rows x cols x 3 bytes. */
bool png_encode(const uint8_t *rgb, size_t rows, size_t cols, text *out, settle_error *error);

/* The formats. `scratch` is freed by the caller, which also puts the path before any message. */
bool png_decode(const text *file, image *out, pool *owner, pool *scratch, settle_error *error);
bool jpeg_decode(const text *file, image *out, pool *owner, pool *scratch, settle_error *error);
bool pnm_decode(const text *file, image *out, pool *owner, pool *scratch, settle_error *error);

/* Refuses a header whose pixels no file of this length could hold. */
bool image_fits_file(size_t rows, size_t cols, size_t most_pixels, settle_error *error);

#endif
