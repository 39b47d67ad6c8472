/* A photograph, with the regions that people have drawn on it. */
#ifndef SETTLE_PROBLEMS_PHOTO_PHOTO_EXAMPLE_H
#define SETTLE_PROBLEMS_PHOTO_PHOTO_EXAMPLE_H

#include "problems/photo/superpixels.h"

/* It starts as {0}. */
typedef struct {
    pool memory;
    region_map map;
    size_t depth;      /* labellings */
    uint32_t labels;   /* each is below this */
    int32_t *of_pixel; /* depth x pixels of the map */
    int32_t *of_basin; /* depth x basins: the commonest label */
    float *basin_area;
} example;

/* From a photograph and its labels. */
bool example_open(example *out, const file_source files[static 2], photo_tools tools,
                  settle_error *error);

/* Into `truth`, depth x count, for regions that are made of basins. */
bool example_label_regions(const example *own, const uint32_t *region_of, size_t count,
                           int32_t *truth, settle_error *error);
/* Of the labellings that cover both; NaN if none does. */
double example_share_together(const example *own, const int32_t *truth, size_t count, size_t a,
                              size_t b);
/* `together` is count x count, with NaN where it is not known. */
bool example_label_pairs(example *own, const superpixels *found, float **together,
                         settle_error *error);
/* Each pixel counts by its own label, so that what a superpixel swallows counts as lost. */
bool example_overlaps(example *own, const superpixels *found, scene *out, pool *owner,
                      settle_error *error);

#endif
