#include "solve/team.h"

#include "base/numbers.h"
#include "base/system.h"

#include <stdatomic.h>

struct team {
    void (*task)(void *context, size_t index, team *workers);
    void *context;
    size_t count;
    atomic_size_t *next;
    atomic_bool *stopped;
    monitor *watch; /* NULL but on the caller's thread */
};

bool team_go_on(team *workers) {
    if (workers && !monitor_work_on(workers->watch))
        *workers->stopped = true;
    return !workers || !*workers->stopped;
}

static void take_tasks(void *shared, bool callers) {
    team own = *(const team *)shared;
    own.watch = callers ? own.watch : NULL;
    for (size_t index; (index = (*own.next)++) < own.count;)
        own.task(own.context, index, &own);
}

void team_run(size_t count, void (*task)(void *context, size_t index, team *workers), void *context,
              monitor *watch) {
    atomic_size_t next = 0;
    atomic_bool stopped = false;
    run_on_cores(count, take_tasks, &(team){task, context, count, &next, &stopped, watch});
}
