/* From the chances that pairs belong together to an interaction. */
#ifndef SETTLE_SOLVERS_LATERAL_SCENE_H
#define SETTLE_SOLVERS_LATERAL_SCENE_H

#include "solve/lateral.h"

/* The matrices are features x features, and symmetric. */
typedef struct {
    uint32_t features;
    float *chance;
    const float *weight; /* of a pair in f; NULL if all are 1 */
    const float *size;   /* by feature: how many items it stands for; NULL if all are 1 */
    const float
        *together; /* of an example: the share of its labellings that join the pair, or NaN */
} scene;

extern const key lateral_keys[];

/* The threshold as problem.coarseness moves it. */
double threshold_at(const learned_interaction *learned, const settle_options *problem);
/* f = weight (chance - threshold), in `room`, which may be the chances themselves. */
interaction scene_interaction(const scene *from, double threshold, uint32_t layers, float *room);
/* Groups the scenes at many thresholds, and takes the one that agrees best with their labels. Sets
 * the result's `agreement` to the mean adjusted Rand index there. */
bool threshold_fit(const lateral_job *job, const scene *scenes, size_t count, double *threshold,
                   settle_error *error);

#endif
