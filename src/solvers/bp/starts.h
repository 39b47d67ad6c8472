/* BP from one start or several: runs each, keeps the best, and writes the checkpoints. */
#ifndef SETTLE_SOLVERS_BP_STARTS_H
#define SETTLE_SOLVERS_BP_STARTS_H

#include "solvers/bp/attempt.h"

typedef struct {
    /* The caller sets these. */
    engine *engine;
    fixed_point goal;
    uint32_t states; /* of the widest variable */
    bool warm;

    attempt best;    /* with the counts of all starts */
    bool frustrated; /* that one was */

    uint32_t index, count;
    bool under_way; /* the start `index` has begun */
    attempt run;
} starts;

/* On an engine that is loaded. It ends with the best start's messages there. */
bool starts_run(starts *self, settle_error *error);

#endif
