/* Pictures of inputs and results. A failure shows in the result's pool. */
#ifndef SETTLE_IMAGING_PICTURE_H
#define SETTLE_IMAGING_PICTURE_H

#include "io/arrays/image.h"
#include "solve/result.h"

typedef struct {
    uint8_t red, green, blue;
} rgb;

rgb *picture_new(settle_result *result, const char *name, size_t rows, size_t cols);

/* Distinct for up to 256 labels; grey for the ground, -1. */
rgb label_colour(int32_t label);
rgb grey_colour(double level);
/* From dark blue at 0 through green to yellow at 1. */
rgb ramp_colour(double level);
rgb mix_colours(rgb a, rgb b, double share_of_b);
/* Two channels show as magenta and green; of more than three, the first do. */
rgb pixel_colour(const image *from, size_t pixel);

void picture_of_image(settle_result *result, const char *name, const image *from);
/* "boundaries.png": those between the result's labels, over the photograph. */
void picture_of_boundaries(settle_result *result, const image *photo);

/* The rest show a volume by its middle slice. "labels.png", if the result has labels. */
void picture_of_labels(settle_result *result, size_t rows, size_t cols);
/* "unconverged.png", if the result says where they are; a lone one stays visible at any size. */
void picture_of_unconverged(settle_result *result, size_t rows, size_t cols);
/* "errors.png", if the result estimates them. Where it is shrunk, a pixel has the worst of its
 * sites. */
void picture_of_errors(settle_result *result, size_t rows, size_t cols);

#endif
