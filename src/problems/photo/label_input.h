/* Labels for a photograph's pixels, from a picture in which each colour is one, or from an array of
 * whole numbers, in which a negative one is none. They are numbered from 0 in order of value, with
 * -1 for none. */
#ifndef SETTLE_PROBLEMS_PHOTO_LABEL_INPUT_H
#define SETTLE_PROBLEMS_PHOTO_LABEL_INPUT_H

#include "io/arrays/npy.h"
#include "problems/photo/label_image.h"

/* An array may stack several labellings along its first axis. */
typedef struct {
    size_t depth, rows, cols;
    int32_t *labels;
    uint32_t count; /* of different labels */
} label_stack;

/* Both check the size against the photograph's. */
bool labels_from_array(const ndarray *array, const image *photo, label_stack *out, pool *owner,
                       settle_error *error);
bool labels_from_file(file_source source, const image *photo, label_stack *out, pool *owner,
                      settle_error *error);

static inline label_image stack_layer(label_stack stack, size_t layer) {
    return (label_image){stack.rows, stack.cols, stack.labels + layer * stack.rows * stack.cols};
}

#endif
