/* Tasks shared among all cores, under the eye of a monitor that only the caller's thread may ask.
 */
#ifndef SETTLE_SOLVE_PARALLEL_H
#define SETTLE_SOLVE_PARALLEL_H

#include "solve/monitor.h"

typedef struct task_group task_group;

/* Calls task(context, index, workers) for each index below `count`, in any order and on any thread,
 * and returns when all are done. `watch` may be NULL. */
void parallel_run(size_t count, void (*task)(void *context, size_t index, task_group *workers),
                  void *context, monitor *watch);

/* A long task asks this often, and ends early if it is false. `workers` may be NULL. */
bool parallel_go_on(task_group *workers);

#endif
