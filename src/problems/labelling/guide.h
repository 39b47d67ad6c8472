/* An image or scan across whose edges a grid is smoothed less. Only the ratios of a channel's
 * contrasts count, so each may be in any unit. */
#ifndef SETTLE_PROBLEMS_LABELLING_GUIDE_H
#define SETTLE_PROBLEMS_LABELLING_GUIDE_H

#include "io/arrays/image.h"
#include "model/grid.h"

/* Of the sites that a grid holds. */
typedef struct {
    const float *values;
    size_t channels;
    size_t site_step, channel_step; /* between values */
} guide;

guide guide_of_image(const grid_model *grid, const image *whole);
/* The array has the whole grid's axes, and perhaps one of channels, which is its first or last. */
bool guide_of_array(const grid_model *grid, const ndarray *whole, bool channels_first, guide *out,
                    pool *owner, settle_error *error);

/* Multiplies each edge's weight by a share from `least` to 1. All ranks must call it. */
bool guide_weigh_edges(guide by, grid_model *grid, double least, pool *scratch,
                       settle_error *error);

#endif
