/* From the chances that pairs belong together to an interaction. */
#ifndef SETTLE_SOLVERS_LATERAL_SCENE_H
#define SETTLE_SOLVERS_LATERAL_SCENE_H

#include "solve/lateral_source.h"

/* How many items of a feature have a label: pixels of a superpixel, or a table's one row. */
typedef struct {
    uint32_t labelling, label, feature, items;
} overlap;

/* The matrices are features x features, and symmetric. */
typedef struct {
    uint32_t features;
    float *chance;
    const float *weight; /* of a pair in f; NULL if all are 1 */
    /* The rest are of an example. */
    const bool *touch;       /* if not NULL, each connected piece of a group counts as a group */
    const overlap *overlaps; /* those of one labelling, and in it of one label, come together */
    size_t overlap_count;
} scene;

extern const key lateral_keys[];

/* The threshold as problem.coarseness moves it. */
double threshold_at(const learned_interaction *learned, const settle_options *problem);
/* f = weight (chance - threshold), in `room`, which may be the chances themselves. */
interaction scene_interaction(const scene *from, double threshold, uint32_t layers, float *room);
/* Groups the scenes at many thresholds, and takes the one that agrees best with their labels. Sets
 * the result's `agreement` to the mean adjusted Rand index of their items there. */
bool threshold_fit(const lateral_job *job, const scene *scenes, size_t count, double *threshold,
                   settle_error *error);

#endif
