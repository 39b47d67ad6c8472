/* A config, and the jobs that it stands for: each entry of `runs`, at each point of the sweep,
 * `repeat` times. */
#ifndef SETTLE_CONFIG_CONFIG_H
#define SETTLE_CONFIG_CONFIG_H

#include "api/solver.h"
#include "base/dictionary.h"
#include "io/json.h"
#include "settle/experiment.h"

enum { CONFIG_VERSION = 1 };

typedef struct {
    const cJSON *entry; /* NULL if the config has no `runs` */
    const char *label, *directory;
    size_t repeat, first_job;
} run_plan;

/* A key need not suit every run, but it must suit one. */
typedef struct {
    const char *refusal;
    bool used;
} verdict;

struct settle_experiment {
    pool memory;
    const char *path, *base; /* the file, for messages; and its directory */
    cJSON *root;
    cJSON *sets; /* as one object, merged last. Origin -1 - i is set_texts[i] */
    const char **set_texts;
    size_t set_count;

    const char *out, *device, *profile;
    bool resume;
    size_t shard, shards;

    /* From experiment_expand(). */
    pool plan;
    run_plan *runs;
    size_t run_count, points, jobs;
    const cJSON *sweep;
    cJSON *resolved;
    dictionary keys_seen; /* of verdicts, by origin and name */
    verdict *verdicts;
};

typedef struct {
    pool memory;
    const char *label, *directory;
    size_t run, point, repeat;
    const problem_kind *kind;
    settle_options *top, *problem, *solver;
    bool exact_if_quick;
    cJSON *resolved, *swept;
    const char *fingerprint; /* of everything in the config that decides the answer */
    const char *inputs;      /* their stamp, from before they were read */
} job;

extern const key top_keys[];

/* Takes over nothing: the tree is copied. */
settle_experiment *experiment_from_tree(const cJSON *tree, const char *path, settle_error *error);
/* Checks every run, counts the jobs, and resolves the config. */
bool experiment_expand(settle_experiment *experiment, settle_error *error);
/* Puts "file:line: " or "--set key=value: " before an error. Returns false. */
bool experiment_blame(const settle_experiment *experiment, const cJSON *node, settle_error *error);

/* Refuses the first key that has suited no run so far. */
bool experiment_judge_keys(const settle_experiment *experiment, settle_error *error);

/* Both leave out->memory for the caller to free, even on failure. */
bool job_resolve(settle_experiment *experiment, size_t run, size_t point, size_t repeat, job *out,
                 settle_error *error);
bool job_at(settle_experiment *experiment, size_t index, job *out, settle_error *error);

#endif
