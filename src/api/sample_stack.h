/* Joins the results for several samples of evidence into one: arrays gain a first axis, answers
 * follow one another, and a table has each sample's numbers. */
#ifndef SETTLE_API_SAMPLE_STACK_H
#define SETTLE_API_SAMPLE_STACK_H

#include "solve/monitor.h"

typedef struct {
    settle_result *all;
    size_t samples, done;
    size_t impossible, first_impossible;
    text task, answers; /* answer.txt's first line, and the rest */
} sample_stack;

sample_stack sample_stack_start(settle_result *all, size_t samples);
void sample_stack_add(sample_stack *stack, const settle_result *part);
/* Samples that were not reached are left with no answer. */
void sample_stack_finish(sample_stack *stack, const monitor *watch);

#endif
