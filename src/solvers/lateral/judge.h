/* Runs perceptrons on the device. */
#ifndef SETTLE_SOLVERS_LATERAL_JUDGE_H
#define SETTLE_SOLVERS_LATERAL_JUDGE_H

#include "device/workspace.h"
#include "model/learned.h"

typedef struct judge judge;

/* For perceptrons of up to this many inputs. It lasts as long as the workspace. */
judge *judge_new(workspace *work, size_t inputs, settle_error *error);
/* `x` has the inputs of `count` pairs, one pair after another. */
bool judge_pairs(judge *self, perceptron by, const float *x, size_t count, float *log_odds,
                 settle_error *error);

#endif
