/* The result directory. Each run's files end with its run.json, which marks it whole; result.json,
 * summary.csv and the report are put together from those. */
#ifndef SETTLE_EXPERIMENT_STORE_H
#define SETTLE_EXPERIMENT_STORE_H

#include "config/job.h"

/* Makes the directory, proves that it takes files, and refuses a result.json that is not ours. */
bool store_prepare(const char *out, settle_error *error);

/* Removes what a killed process left half written in the job's directory. */
void store_tidy(const char *out, job *run);
bool store_run(const char *out, job *run, const settle_result *result, settle_error *error);
/* What the other ranks call while rank 0 calls that. */
bool store_slabs(const char *out, job *run, const settle_result *result, settle_error *error);
/* For a job whose inputs have been stamped. A failure shows in its memory. */
checkpoint_terms store_checkpoint_terms(const char *out, job *run, bool resume);
/* Whether the job has run to its end, with the same config and on the input files as they are. */
bool store_has_finished(const char *out, job *run, settle_status *status);

/* Writes result.json, summary.csv and the report. `found` may be NULL. */
bool store_collect(settle_experiment *experiment, const char *out, size_t *found,
                   settle_error *error);

/* Adds to the run's cases.csv, which appears with its other files. */
bool store_rows(const char *out, job *run, const char *rows, size_t bytes, settle_error *error);

#endif
