/* A run's record, its run.json: what was found, what made it, and which files are settle's. */
#ifndef SETTLE_EXPERIMENT_RECORD_H
#define SETTLE_EXPERIMENT_RECORD_H

#include "experiment/inputs.h"

/* Of every record that names none. */
#define FIRST_VERSION "0.1.0"

/* What tells a job's experiment from another, however its keys are edited: its config, or else its
 * inputs, by the way there from the results, so that they can all move together. */
const char *record_source(const settle_experiment *experiment, job *run);

/* These are in the job's memory, and list no files yet. The first says only whose the run is, and
 * the second what it found; the third adds what it was made from. */
cJSON *record_claim(job *run);
cJSON *record_outcome(job *run, const settle_result *result);
cJSON *record_new(job *run, const settle_result *result);
/* Gives it the job's label, directory and point of the sweep. */
void record_place(cJSON *record, job *run);
/* Its status and fields, whose names stay in the record. */
settle_result *record_result(const cJSON *record, settle_error *error);

/* `directory` is a run's. These give NULL if it has no run.json of settle's, or for the second,
 * none that was written for the job's keys. */
cJSON *record_read(const char *directory, pool *owner);
cJSON *record_find(const char *directory, job *run);
/* As the first, but it never waits on a pipe of that name. */
cJSON *record_if_plain(const char *directory, pool *owner);
/* The fingerprint of the job that it, or a claim, was written for. */
const char *record_keys(const cJSON *record);
/* Whether its run has ended, other than by an interruption. */
bool record_has_ended(const cJSON *record);
/* Whether it is of another run, by another experiment. */
bool record_is_foreign(const cJSON *record, job *run);
/* Whether there is a run.json that settle began, and that has been cut short. */
bool record_is_damaged(const char *directory, pool *owner);

/* The run's files, but for the record itself. */
name_list record_files(const cJSON *record, pool *owner);
/* Those, any checkpoint, and the record. It is last, so that if they are moved in this order, after
 * a kill it still claims what is left. */
name_list record_belongings(const char *directory, pool *owner);
bool record_lists(const cJSON *record, const char *name);

/* A record, or result.json, keeps a checksum of each file beside it. This adds that of `path`. */
void checksum_add(cJSON *record, const char *name, const char *path, pool *owner);
/* False if the record has none for it. */
bool checksum_differs(const cJSON *record, const char *name, const char *path);

/* The job's record, if it has run to its end with these keys and inputs, and its files are whole.
 * A failure shows in the memory of the job or of the inputs. */
const cJSON *record_if_finished(const char *directory, job *run, input_files *inputs);

#endif
