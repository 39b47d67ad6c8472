/* What a problem with a learned interaction offers its solvers. Its f takes a device to make, so
 * the model holds only the input, and a solver asks for the rest. */
#ifndef SETTLE_SOLVE_LATERAL_SOURCE_H
#define SETTLE_SOLVE_LATERAL_SOURCE_H

#include "device/workspace.h"
#include "model/learned.h"
#include "model/model.h"
#include "solve/monitor.h"

typedef struct {
    const settle_model *model;
    workspace *work;
    monitor *watch;
    pool *owner; /* of what is made */
    /* For fitting. */
    uint32_t seed;
    double effort;
} lateral_job;

typedef struct {
    interaction f;
    const uint32_t *feature_of; /* by pixel, if the labels are to be a picture; else NULL */
    size_t rows, cols;
} lateral_model;

typedef struct lateral_source {
    /* NULL if the model has nothing to group. If the monitor halts it, f may be unfinished. */
    bool (*derive)(const lateral_job *job, lateral_model *out, settle_error *error);
    /* NULL if it has no examples. It adds what it measures to the monitor's result. */
    bool (*fit)(const lateral_job *job, learned_interaction *out, settle_error *error);
} lateral_source;

#endif
