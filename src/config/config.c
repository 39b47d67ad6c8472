/* Reading a config, changing it, and laying out its runs. */
#include "config/config.h"

#include "base/files.h"
#include "base/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

bool experiment_blame(const settle_experiment *experiment, const cJSON *node, settle_error *error) {
    const int origin = node ? json_origin(node) : 0;
    if (origin < 0)
        return fail_within(error, "%.200s: ", experiment->set_texts[-1 - origin]);
    if (!experiment->path)
        return false;
    return origin ? fail_within(error, "%s:%d: ", experiment->path, origin)
                  : fail_within(error, "%s: ", experiment->path);
}

#define refuse(experiment, node, error, ...)                                                       \
    (error_set(error, SETTLE_ERROR_INPUT, __VA_ARGS__), experiment_blame(experiment, node, error), \
     false)

settle_experiment *experiment_from_tree(const cJSON *tree, const char *path, settle_error *error) {
    pool memory = {0};
    settle_experiment *experiment = tree ? pool_array(&memory, settle_experiment, 1) : NULL;
    if (!pool_ok(&memory, error) || !experiment)
        return NULL;
    *experiment = (settle_experiment){.memory = memory, .shards = 1};
    pool *own = &experiment->memory;
    experiment->path = path ? pool_format(own, "%s", path) : NULL;
    experiment->base = path ? path_directory(own, path) : ".";
    experiment->root = json_copy(own, tree);
    experiment->sets = json_own(own, cJSON_CreateObject());
    if (pool_ok(own, error) &&
        (cJSON_IsObject(tree) || refuse(experiment, tree, error, "a config is one object, in { }")))
        return experiment;
    settle_experiment_free(experiment);
    return NULL;
}

settle_experiment *settle_experiment_open(const char *path, settle_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > MAX_CONFIG_BYTES) {
        error_set(error, SETTLE_ERROR_INPUT, "%s: a config may have at most %d bytes", path,
                  MAX_CONFIG_BYTES);
        return NULL;
    }
    pool scratch = {0};
    settle_experiment *experiment =
        experiment_from_tree(json_read(path, &scratch, error), path, error);
    pool_free(&scratch);
    return experiment;
}

settle_experiment *settle_experiment_parse(const char *json, settle_error *error) {
    pool scratch = {0};
    const text_file file = {"config", json, json + strlen(json)};
    settle_experiment *experiment =
        experiment_from_tree(json_parse(&file, &scratch, error), NULL, error);
    pool_free(&scratch);
    return experiment;
}

void settle_experiment_free(settle_experiment *experiment) {
    if (!experiment)
        return;
    pool_free(&experiment->plan);
    pool_free(&experiment->memory);
}

static void set_origin(cJSON *tree, int origin) {
    json_origin(tree) = origin;
    for (cJSON *child = tree->child; child; child = child->next)
        set_origin(child, origin);
}

static bool set(settle_experiment *experiment, const char *name, const char *value, bool as_text,
                settle_error *error) {
    pool *own = &experiment->memory;
    size_t depth = 0;
    for (const char *at = name; *at; at++)
        depth += *at == '.';
    if (depth > MAX_CONFIG_DEPTH)
        return fail_input(error, "--set %.80s: keys may nest at most %d deep", name,
                          MAX_CONFIG_DEPTH);
    settle_error cause = {0};
    const cJSON *parsed =
        as_text ? NULL : json_parse(&(text_file){name, value, value + strlen(value)}, own, &cause);
    if (cause.code == SETTLE_ERROR_SYSTEM)
        return fail_memory(error);
    if (!pool_grow(own, experiment->set_texts, experiment->set_count + 1))
        return pool_ok(own, error);
    experiment->set_texts[experiment->set_count++] =
        pool_format(own, "%s%s=%s", as_text ? "" : "--set ", name, value);
    cJSON *item = parsed ? cJSON_Duplicate(parsed, true) : cJSON_CreateString(value),
          *sweep = json_find(experiment->root, "sweep");
    if (item)
        set_origin(item, -(int)experiment->set_count);

    if (starts_with(name, "sweep.")) { /* the names in a sweep keep their dots */
        json_put(own,
                 cJSON_IsObject(sweep)
                     ? sweep
                     : json_put(own, experiment->root, "sweep", cJSON_CreateObject()),
                 name + strlen("sweep."), item);
    } else if (same(name, "sweep") || same(name, "runs")) {
        json_put(own, experiment->root, name, item);
    } else {
        if (cJSON_IsObject(sweep))
            cJSON_DeleteItemFromObjectCaseSensitive(sweep, name);
        json_put_path(own, experiment->sets, name, item);
    }
    return pool_ok(own, error);
}

bool settle_experiment_set(settle_experiment *experiment, const char *name, const char *value,
                           settle_error *error) {
    return set(experiment, name, value, false, error);
}
bool settle_experiment_set_text(settle_experiment *experiment, const char *name, const char *value,
                                settle_error *error) {
    return set(experiment, name, value, true, error);
}

static bool set_shard(settle_experiment *experiment, const char *value, settle_error *error) {
    char *slash = NULL, *end = NULL;
    const unsigned long shard = strtoul(value, &slash, 10),
                        shards = *slash == '/' ? strtoul(slash + 1, &end, 10) : 0;
    if (slash == value || !end || *end || shards < 1 || shards > MAX_RUNS || shard > shards)
        return fail_input(error,
                          "--shard takes I/N, with I from 1 to N or from 0 to N - 1, not \"%.40s\"",
                          value);
    experiment->shard = shard % shards; /* so either way of counting covers every run once */
    experiment->shards = shards;
    return true;
}

bool settle_experiment_flag(settle_experiment *experiment, const char *name, const char *value,
                            settle_error *error) {
    const char **place = same(name, "out")       ? &experiment->out
                         : same(name, "device")  ? &experiment->device
                         : same(name, "profile") ? &experiment->profile
                                                 : NULL;
    if (same(name, "resume")) {
        experiment->resume = true;
        return true;
    }
    if (!value || !value[0])
        return fail_input(error, "--%.40s needs a value", name);
    if (same(name, "shard"))
        return set_shard(experiment, value, error);
    if (!place)
        return fail_input(error, "\"%.40s\" is not a flag of an experiment", name);
    *place = pool_format(&experiment->memory, "%s", value);
    return pool_ok(&experiment->memory, error);
}

static bool count_points(settle_experiment *experiment, settle_error *error) {
    const cJSON *sweep = json_find(experiment->root, "sweep");
    experiment->points = 1;
    experiment->sweep = sweep && sweep->child ? sweep : NULL;
    if (!sweep || cJSON_IsNull(sweep))
        return true;
    if (!cJSON_IsObject(sweep))
        return refuse(experiment, sweep, error,
                      "sweep must be an object, such as {\"problem.coupling\": [2, 3]}");
    for (const cJSON *axis = sweep->child; axis; axis = axis->next) {
        const char *name = axis->string;
        if (strlen(name) > 64 || (!starts_with(name, "problem.") && !starts_with(name, "solver.") &&
                                  !same(name, "seed") && !same(name, "device")))
            return refuse(experiment, axis, error,
                          "a sweep's keys are seed, device, problem.* and solver.*, not \"%.80s\"",
                          name);
        if (!cJSON_IsArray(axis) || !axis->child)
            return refuse(experiment, axis, error,
                          "the sweep of %s must be a list of one value or more", name);
        experiment->points = size_times(experiment->points, (size_t)cJSON_GetArraySize(axis));
    }
    return true;
}

/* A label is any text; its directory is one plain name, unlike any other even where case is
 * ignored. */
static const char *directory_for(const char *label, dictionary *taken, pool *owner) {
    char plain[96], name[128], folded[128];
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)label;
         *at && (length < 80 || (*at >> 6 == 2 && length < 90)); at++, length++)
        plain[length] =
            (char)(*at >= 0x80 || isalnum(*at) || (length > 0 && strchr("-_.+=, ", *at)) ? *at
                                                                                         : '_');
    plain[length] = '\0';
    for (size_t known = taken->count, suffix = 1; taken->count == known && !owner->refused;
         suffix++) {
        snprintf(name, sizeof name, suffix > 1 ? "%s-%zu" : "%s", plain,
                 suffix > 2 ? known + suffix : suffix);
        for (size_t i = 0; i <= strlen(name); i++)
            folded[i] = (char)tolower((unsigned char)name[i]);
        dictionary_add(taken, folded, strlen(name));
    }
    return owner->refused ? "" : pool_format(owner, "%s", name);
}

/* Before any run is checked, which for very many takes seconds. A bad `repeat` is refused then. */
static bool count_jobs(const settle_experiment *experiment, const cJSON *runs,
                       settle_error *error) {
    const cJSON *forced = json_find(experiment->sets, "repeat"),
                *common = json_find(experiment->root, "repeat"), *entry = runs ? runs->child : NULL;
    double jobs = 0;
    do {
        const cJSON *own = json_find(entry, "repeat"), *repeat = forced ? forced
                                                                 : own  ? own
                                                                        : common;
        const double count = cJSON_IsNumber(repeat) ? repeat->valuedouble : 1;
        jobs += (double)experiment->points * (count >= 1 && count <= MAX_RUNS ? count : 1);
        if (jobs > MAX_RUNS)
            return refuse(experiment, entry ? entry : experiment->sweep, error,
                          "a config may have at most %d runs in all", MAX_RUNS);
        entry = entry ? entry->next : NULL;
    } while (entry);
    return true;
}

static bool list_runs(settle_experiment *experiment, settle_error *error) {
    static const char *const reserved[] = {"result.json", "report.html", "summary.csv", "plots"};
    pool *plan = &experiment->plan;
    const cJSON *runs = json_find(experiment->root, "runs");
    if (cJSON_IsNull(runs))
        runs = NULL;
    if (runs && (!cJSON_IsArray(runs) || !runs->child))
        return refuse(experiment, runs, error, "runs must be a list of one object or more");
    experiment->run_count = runs ? (size_t)cJSON_GetArraySize(runs) : 1;
    if (!count_jobs(experiment, runs, error))
        return false;
    experiment->runs = pool_array(plan, run_plan, experiment->run_count);
    dictionary labels = {.owner = plan}, directories = {.owner = plan};
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        dictionary_add(&directories, reserved[i], strlen(reserved[i]));

    const cJSON *entry = runs ? runs->child : NULL;
    for (size_t i = 0; i < experiment->run_count && !plan->refused;
         i++, entry = entry ? entry->next : NULL) {
        if (entry && !cJSON_IsObject(entry))
            return refuse(experiment, entry, error, "each entry of runs must be an object");
        const char *label = json_text(entry ? entry : experiment->root, "label");
        if (!label[0])
            label = entry ? pool_format(plan, "run%zu", i + 1) : "run";
        if (!label)
            break;
        if (dictionary_add(&labels, label, strlen(label)) < i)
            return refuse(experiment, entry, error, "two runs have the label \"%.80s\"", label);
        experiment->runs[i] =
            (run_plan){entry, label, directory_for(label, &directories, plan), 1, 0};
    }
    return pool_ok(plan, error);
}

/* What holds at every point of the sweep. */
static cJSON *resolve_run(settle_experiment *experiment, size_t run, settle_error *error) {
    cJSON *common = NULL;
    bool ok = true;
    for (size_t point = 0; ok && point < experiment->points; point++) {
        job one;
        ok = job_resolve(experiment, run, point, 0, &one, error);
        if (ok && point == 0) {
            experiment->runs[run].repeat = option_count(one.top, "repeat");
            common = json_copy(&experiment->plan, one.resolved);
        }
        if (ok)
            json_intersect(common, one.resolved);
        pool_free(&one.memory);
    }
    return ok && pool_ok(&experiment->plan, error) ? common : NULL;
}

static bool resolve(settle_experiment *experiment, settle_error *error) {
    pool *plan = &experiment->plan;
    cJSON *entries = json_own(plan, cJSON_CreateArray());
    experiment->jobs = 0;
    for (size_t i = 0; i < experiment->run_count; i++) {
        run_plan *run = &experiment->runs[i];
        const cJSON *common = resolve_run(experiment, i, error);
        if (!common)
            return false;
        run->first_job = experiment->jobs;
        experiment->jobs += run->repeat * experiment->points;
        if (i == 0)
            experiment->resolved = json_copy(plan, common);
        json_intersect(experiment->resolved, common);
        cJSON *entry = json_put(plan, entries, NULL, cJSON_CreateObject());
        json_put_text(plan, entry, "label", run->label);
        json_merge(plan, entry, common);
    }
    for (cJSON *entry = entries ? entries->child : NULL; entry; entry = entry->next)
        for (const key *each = top_keys; each->name; each++)
            if (json_find(experiment->resolved, each->name))
                cJSON_DeleteItemFromObjectCaseSensitive(entry, each->name);
    if (experiment->runs[0].entry)
        json_put(plan, experiment->resolved, "runs", cJSON_Duplicate(entries, true));
    else if (!same(experiment->runs[0].label, "run"))
        json_put_text(plan, experiment->resolved, "label", experiment->runs[0].label);
    if (experiment->sweep)
        json_put(plan, experiment->resolved, "sweep", cJSON_Duplicate(experiment->sweep, true));
    return pool_ok(plan, error);
}

bool experiment_expand(settle_experiment *experiment, settle_error *error) {
    pool_free(&experiment->plan);
    experiment->keys_seen = (dictionary){.owner = &experiment->plan};
    experiment->verdicts = NULL;
    const cJSON *version = json_find(experiment->root, "version");
    if (cJSON_IsNumber(version) && version->valuedouble > CONFIG_VERSION)
        return refuse(experiment, version, error,
                      "this config has version %g, and this settle reads version %d",
                      version->valuedouble, CONFIG_VERSION);
    if (!count_points(experiment, error) || !list_runs(experiment, error) ||
        !resolve(experiment, error))
        return false;
    return experiment_judge_keys(experiment, error);
}
