/* How a kernel is laid on a device. */
#ifndef SETTLE_DEVICE_SHAPE_H
#define SETTLE_DEVICE_SHAPE_H

#include <stdint.h>

/* The two shapes are (width > 1, group 1), where a work-item is a CPU's vector loop, and
 * (width 1, group > 1), where a work-group shares the work and reduces through local memory. */
typedef struct {
    uint32_t width;  /* floats in a vector: WIDTH in the kernels */
    uint32_t group;  /* work-items in a work-group: GROUP */
    uint32_t groups; /* the most work-groups in a launch */
} shape;

/* How many items to store side by side: a vector, or a warp of work-items that run in step. */
static inline uint32_t shape_lanes(shape form) {
    const uint32_t warp = 32;
    return form.width * (form.group < warp ? form.group : warp);
}

#endif
