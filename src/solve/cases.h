/* Answers many cases: together where the solver can, and the rest one at a time. */
#ifndef SETTLE_SOLVE_CASES_H
#define SETTLE_SOLVE_CASES_H

#include "solve/inquiry.h"

/* Below this many, starting a device takes longer than solving each case alone. */
enum { FEWEST_IN_LANES = 32 };

/* For a caller who wants the whole result of each case, in order, and knows how many there are.
 * They then share the time. */
typedef struct {
    bool (*take)(void *context, settle_result *result, settle_error *error);
    void *context;
    size_t cases;
    bool warm; /* each starts where the last ended */
} case_taker;

/* It starts with its first field set, and serves batch after batch. */
typedef struct {
    inquiry *posed;
    case_taker each; /* if set, the answers go to it, and not into the batch */
    pool memory;
    case_batch batch; /* the last; for MAP its log_z is the score */
    int32_t *labels;  /* for MAP: case x variable asked */
    double *counts;   /* set to have them added up, by entry of the model's tables */
    size_t done;      /* of that batch: the cases before the first that was left unanswered */

    /* Of all batches. */
    size_t cases, in_lanes, impossible, first_impossible, unsettled;
    double log_z_sum; /* of the cases that are possible */
    double iterations, error_estimate;
    settle_status status; /* of the last that did not converge */
    const char *solver;
    bool approximate, in_doubt;
} case_run;

/* The most cases that a batch should have, for the memory that it takes. */
size_t case_run_batch_size(const case_run *self, size_t width);
bool case_run_answer(case_run *self, const settle_cases *cases, monitor *watch,
                     settle_error *error);
/* Sets a result's status, and says how the cases fared. */
void case_run_report(const case_run *self, const monitor *watch, settle_result *result);

#endif
