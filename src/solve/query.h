/* The variables that a task asks about. */
#ifndef SETTLE_SOLVE_QUERY_H
#define SETTLE_SOLVE_QUERY_H

#include "solve/solver.h"

static inline bool task_has_query(inference_task task) {
    return task == TASK_MMAP || task == TASK_JOINT;
}

/* The name of the array that holds a task's answer; "" for log Z. */
const char *task_array(inference_task task);

/* From the solver's key `query`, else from the model's file; none for a task that has no query. The
 * list lasts as long as the plan. */
bool query_read(const solver_context *context, const uint32_t **variables, size_t *count,
                settle_error *error);
/* The entries of their joint marginal. */
size_t query_cells(const settle_model *model, const uint32_t *variables, size_t count);

#endif
