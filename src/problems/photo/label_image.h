/* Pictures whose pixels are labels. */
#ifndef SETTLE_PROBLEMS_PHOTO_LABEL_IMAGE_H
#define SETTLE_PROBLEMS_PHOTO_LABEL_IMAGE_H

#include "io/arrays/image.h"

typedef struct {
    size_t rows, cols;
    int32_t *labels;
} label_image;

/* Replaces the labels by the numbers of their connected pieces, in order of first pixel. Pixels
 * that touch only at a corner are not connected. */
bool labels_split(label_image target, uint32_t *count, settle_error *error);

/* To fewer pixels. Each takes the label at its middle; with `thin`, any label in it but -1. */
bool labels_shrink(label_image from, bool thin, label_image *out, pool *owner, settle_error *error);
/* From the labels of `small` to those of the `photo` that it was shrunk from. Beside a boundary, a
 * pixel joins the side that has its colour. */
void labels_enlarge(const int32_t *from, const image *small, const image *photo, int32_t *out);

#endif
