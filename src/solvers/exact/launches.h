/* A schedule as launches of contract.cl: where each tensor lies, and the lists of offsets. */
#ifndef SETTLE_SOLVERS_EXACT_LAUNCHES_H
#define SETTLE_SOLVERS_EXACT_LAUNCHES_H

#include "solvers/exact/arithmetic.h"
#include "solvers/exact/lanes.h"
#include "solvers/exact/schedule.h"

/* What the host sends in one piece, what stays on the device, and what it fetches in one piece. */
typedef enum { SENT, WORKING, FETCHED, STORE_COUNT } store;

typedef struct {
    laned_layout shape;
    store where;
    operand place;
} device_tensor;

typedef struct {
    exact_job job;
    store a, b, out;
    bool rearranges;
} launch_plan;

typedef struct {
    size_t end;                     /* of its launches, which follow those of the step before */
    const device_tensor *inputs[2]; /* of a choice; NULL for one that the host holds */
} step_plan;

typedef struct {
    const device_tensor *shared; /* if the host sends or fetches it, or it is the root's value */
    uint32_t scale;
    double parts; /* the most entries that could be raised to the floor and added into one of its */
} tensor_plan;

typedef struct {
    pool memory;
    launch_plan *launches;
    step_plan *steps;
    tensor_plan *tensors;
    offsets *table;
    uint32_t *lane_table;
    size_t launch_count, table_size, lane_table_size;
    uint32_t scales;
    size_t words[STORE_COUNT];
} launch_list;

/* `grain` is that of lane_rules. The offsets hold only if each store has under 2^32 words. */
bool launches_build(launch_list *out, const schedule *steps, arithmetic kind, uint32_t grain,
                    settle_error *error);
double launches_bytes(const launch_list *self);

#endif
