/* Fits a perceptron to pairs, by Adam (Kingma and Ba 2015) on the cross-entropy. */
#ifndef SETTLE_SOLVERS_LATERAL_TRAINING_H
#define SETTLE_SOLVERS_LATERAL_TRAINING_H

#include "solve/lateral_source.h"

/* It starts as {owner, inputs}, and a failure to grow shows in that pool. */
typedef struct {
    pool *owner;
    size_t inputs, count;
    float *rows; /* each has its inputs, and then the chance that the two belong together */
} examples;

void examples_add(examples *all, const float *inputs, double together);

/* `draws` is how many examples it looks at, with repeats. If the monitor halts it, the perceptron
 * is whole, but less well fitted. */
bool perceptron_fit(const lateral_job *job, const examples *all, double draws, perceptron *out,
                    settle_error *error);

#endif
