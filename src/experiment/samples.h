#ifndef SETTLE_EXPERIMENT_SAMPLES_H
#define SETTLE_EXPERIMENT_SAMPLES_H

#include "experiment/solver.h"

/* Solves each of the model's samples of evidence, and returns a result for the caller to free. With
 * several, arrays gain a first axis, answers follow one another, and a table has each one's
 * numbers. */
settle_result *solve_samples(settle_solver *solver, settle_model *model, settle_error *error);

#endif
