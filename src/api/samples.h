/* Joins the results for several samples of evidence into one: arrays gain a first axis, answers
 * follow one another, and a table has each sample's numbers. */
#ifndef SETTLE_API_SAMPLES_H
#define SETTLE_API_SAMPLES_H

#include "solve/cases.h"

typedef struct {
    settle_result *all;
    size_t samples, done;
    size_t impossible, first_impossible;
    text task, answers; /* answer.txt's first line, and the rest */
} sample_stack;

sample_stack sample_stack_start(settle_result *all, size_t samples);
void sample_stack_add(sample_stack *stack, const settle_result *part);
/* Samples that were not reached are left with no answer. */
void sample_stack_finish(sample_stack *stack);

/* Samples that a solver answers together, a batch at a time. It starts with `run` and `watch` set.
 */
typedef struct {
    case_run run;
    monitor *watch;
    size_t first, end; /* the samples of the batch at hand */
    bool declined;     /* the solver took none of them */
    double seconds;
    settle_result *part; /* serves one sample after another */
} sample_lanes;

/* Gives a result for the sample, which lasts until the next; or leaves *part NULL if it must be
 * solved alone. Samples come in order. */
bool sample_from_lanes(sample_lanes *self, const evidence *seen, size_t sample,
                       settle_result **part, settle_error *error);
/* Adds its time to the stack's, and frees it. */
void sample_lanes_finish(sample_lanes *self, sample_stack *stack);

#endif
