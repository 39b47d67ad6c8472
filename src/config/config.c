/* Reading a config, and changing it. */
#include "config/config.h"

#include "base/files.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

bool experiment_blame(const settle_experiment *experiment, const cJSON *node, settle_error *error) {
    const int origin = node ? json_origin(node) : 0;
    if (origin < 0)
        return fail_within(error, "%.200s: ", experiment->set_texts[-1 - origin]);
    if (!experiment->path)
        return false;
    return origin ? fail_within(error, "%s:%d: ", experiment->path, origin)
                  : fail_within(error, "%s: ", experiment->path);
}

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
        (cJSON_IsObject(tree) ||
         experiment_refuse(experiment, tree, error, "a config is one object, in { }")))
        return experiment;
    settle_experiment_free(experiment);
    return NULL;
}

settle_experiment *settle_experiment_open(const char *path, settle_error *error) {
    file_facts facts;
    if (file_describe(path, &facts) && facts.bytes > MAX_CONFIG_BYTES) {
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
    const text_file file = {"config", json, .end = json + strlen(json)};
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

/* JSON has no .5 or +1, and people type them. A value is given those numbers in JSON's spelling. */
static const char *respell_numbers(const char *value, pool *owner) {
    text out = {.owner = owner};
    for (bool quoted = false; *value;) {
        const size_t length =
            quoted && *value == '\\' && value[1] ? 2 : size_max(strcspn(value, "[]{},: \"\\"), 1);
        double number = 0;
        if (!quoted && number_parse(value, value + length, &number) && isfinite(number))
            text_add(&out, "%s", number_text(number).text);
        else
            text_append(&out, value, length);
        quoted ^= *value == '"';
        value += length;
    }
    return text_string(&out);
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
    const char *json = as_text ? NULL : respell_numbers(value, own);
    const cJSON *parsed =
        json ? json_parse(&(text_file){name, json, .end = json + strlen(json)}, own, &cause) : NULL;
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
    if (same(name, "resume"))
        return experiment->resume = true;
    if (same(name, "compile"))
        return experiment->compile = true;
    if (same(name, "default-out"))
        return experiment->out_is_default = true;
    const char *output = NULL;
    const char **place = same(name, "out")       ? &experiment->out
                         : same(name, "device")  ? &experiment->device
                         : same(name, "profile") ? &experiment->profile
                         : same(name, "output")  ? &output
                                                 : NULL;
    if (!value || !value[0])
        return fail_input(error, "--%.40s needs a value", name);
    if (same(name, "shard"))
        return set_shard(experiment, value, error);
    if (!place)
        return fail_input(error, "\"%.40s\" is not a flag of an experiment", name);
    *place = pool_format(&experiment->memory, "%s", value);
    name_list_add(&experiment->outputs, &experiment->memory, output);
    return pool_ok(&experiment->memory, error);
}
