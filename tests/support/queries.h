/* The tasks that ask about some variables together, against enumeration. */
#ifndef SETTLE_TESTS_QUERIES_H
#define SETTLE_TESTS_QUERIES_H

#include "support/support.h"

typedef struct {
    void **device;
    const settle_model *model;
    const char *kind, *settings; /* of the solver */
    const uint32_t *variables;
    size_t count;
    double allowed; /* error in a probability */
} query_trial;

/* Each returns the number of slices that the solve took, or NaN for a solver that has none. */
double check_joint(query_trial trial);
double check_marginal_map(query_trial trial);
/* Every sample must be possible, and their counts over the variables pass a chi-square test. */
double check_samples(query_trial trial, size_t samples);

#endif
