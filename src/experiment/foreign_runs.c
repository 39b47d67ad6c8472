#include "experiment/foreign_runs.h"

#include "experiment/backup.h"
#include "experiment/record.h"
#include "experiment/store.h"
#include "experiment/summary.h"

/* How a run that is there compares with the job that has its directory. */
typedef enum { NO_JOB, SAME_KEYS, EDITED, OTHER_SOURCE, SHIFTED } run_match;

typedef struct {
    const char *fingerprint, *source;
    run_match match;
    size_t new_job; /* the job that has the keys of a SHIFTED run, and another directory */
} found_run;

typedef struct {
    settle_experiment *experiment;
    pool memory;
    dictionary directories, sources; /* of the runs found; and of the experiment's jobs */
    found_run *runs;
} found_runs;

/* A record names its own directory, so a copy of a run, or results nested in these, are left. */
static void add_if_run(found_runs *self, const char *name) {
    pool scratch = {0};
    const char *directory = pool_format(&scratch, "%s/%s", self->experiment->out, name);
    const cJSON *record = directory ? record_if_plain(directory, &scratch) : NULL;
    const size_t count = self->directories.count;
    if (same(json_text(record, "dir"), name) && pool_grow(&self->memory, self->runs, count + 1)) {
        self->runs[count] =
            (found_run){pool_format(&self->memory, "%s", record_keys(record)),
                        pool_format(&self->memory, "%s", json_text(record, "source")), NO_JOB, 0};
        dictionary_add(&self->directories, name, strlen(name));
    }
    self->memory.refused |= scratch.refused;
    pool_free(&scratch);
}

static bool find_runs(found_runs *self, settle_error *error) {
    pool *memory = &self->memory;
    const name_list labels = directory_list(memory, self->experiment->out);
    for (size_t i = 0; i < labels.count; i++) {
        const char *label = labels.names[i];
        const char *path = pool_format(memory, "%s/%s", self->experiment->out, label);
        const name_list inner = path ? directory_list(memory, path) : (name_list){0};
        add_if_run(self, label);
        for (size_t j = 0; j < inner.count; j++) {
            const char *index = inner.names[j];
            const bool is_number = !index[strspn(index, "0123456789")];
            const char *name = is_number ? pool_format(memory, "%s/%s", label, index) : NULL;
            if (name)
                add_if_run(self, name);
        }
    }
    return pool_ok(memory, error);
}

static void match_job(found_runs *self, job *run) {
    const char *source = record_source(self->experiment, run);
    const uint32_t number =
        dictionary_find(&self->directories, run->directory, strlen(run->directory));
    dictionary_add(&self->sources, source, strlen(source));
    if (number == DICTIONARY_NONE)
        return;
    found_run *found = &self->runs[number];
    found->match = job_has_fingerprint(run, found->fingerprint) ? SAME_KEYS
                   : same(found->source, source)                ? EDITED
                                                                : OTHER_SOURCE;
}

static bool match_jobs(found_runs *self, settle_error *error) {
    bool ok = true;
    for (size_t index = 0; ok && self->runs && index < self->experiment->jobs; index++) {
        job run;
        ok = job_at(self->experiment, index, &run, error);
        if (ok)
            match_job(self, &run);
        ok = ok && pool_ok(&run.memory, error);
        pool_free(&run.memory);
    }
    return ok && pool_ok(&self->memory, error);
}

static bool is_in_place(const found_runs *self, const job *run) {
    const uint32_t number =
        dictionary_find(&self->directories, run->directory, strlen(run->directory));
    return number != DICTIONARY_NONE && self->runs[number].match == SAME_KEYS;
}

/* Of the runs that are not in their place: each fingerprint, and the last run that has it. */
typedef struct {
    dictionary fingerprints;
    size_t *runs;
} spare_runs;

static uint32_t find_spare(const spare_runs *spare, job *run) {
    const name_list former = job_former_fingerprints(run);
    uint32_t found =
        dictionary_find(&spare->fingerprints, run->fingerprint, strlen(run->fingerprint));
    for (size_t i = 0; found == DICTIONARY_NONE && i < former.count; i++)
        found = dictionary_find(&spare->fingerprints, former.names[i], strlen(former.names[i]));
    return found;
}

static bool match_spare(found_runs *self, const spare_runs *spare, size_t index,
                        input_files *inputs, settle_error *error) {
    job run;
    bool ok = job_at(self->experiment, index, &run, error);
    const uint32_t keys =
        ok && !is_in_place(self, &run) ? find_spare(spare, &run) : DICTIONARY_NONE;
    if (keys != DICTIONARY_NONE) {
        found_run *found = &self->runs[spare->runs[keys]];
        const char *directory = pool_format(&run.memory, "%s/%s", self->experiment->out,
                                            dictionary_key(&self->directories, spare->runs[keys]));
        ok = inputs_find(inputs, &run, error) && pool_ok(&run.memory, error);
        if (ok && same(found->source, record_source(self->experiment, &run)) &&
            record_if_finished(directory, &run, inputs))
            *found = (found_run){found->fingerprint, found->source, SHIFTED, index};
    }
    pool_free(&run.memory);
    return ok;
}

/* A value that is added to a sweep, or taken from it, changes the numbers of the runs after it. */
static bool find_shifted(found_runs *self, input_files *inputs, settle_error *error) {
    spare_runs spare = {{.owner = &self->memory},
                        pool_array(&self->memory, size_t, self->directories.count + 1)};
    bool ok = pool_ok(&self->memory, error);
    for (size_t i = 0; ok && i < self->directories.count; i++) {
        const char *keys = self->runs[i].fingerprint;
        const uint32_t number = self->runs[i].match == SAME_KEYS
                                    ? DICTIONARY_NONE
                                    : dictionary_add(&spare.fingerprints, keys, strlen(keys));
        if (number != DICTIONARY_NONE)
            spare.runs[number] = i;
    }
    for (size_t index = 0; ok && spare.fingerprints.count && index < self->experiment->jobs;
         index++)
        ok = match_spare(self, &spare, index, inputs, error);
    return ok && pool_ok(&self->memory, error);
}

/* They come back from among the runs that were moved aside, since they may take each other's
 * places. Each takes one from `moved`. */
static bool restore_shifted(found_runs *self, const char *place, size_t *moved,
                            settle_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < self->directories.count; i++) {
        if (self->runs[i].match != SHIFTED)
            continue;
        job run;
        bool adopted = false;
        const char *from =
            pool_format(&self->memory, "%s/%s", place, dictionary_key(&self->directories, i));
        ok = job_at(self->experiment, self->runs[i].new_job, &run, error) &&
             pool_ok(&self->memory, error) &&
             store_adopt(self->experiment->out, &run, from, &adopted, error);
        *moved -= adopted;
        pool_free(&run.memory);
    }
    return ok;
}

/* Two configs of one name share a default directory by accident, and both may be in use. */
static bool check_owner(const found_runs *self, const found_run *found, settle_error *error) {
    const char *out = self->experiment->out, *source = found->source;
    return !self->experiment->out_is_default || !source[0] ||
           dictionary_find(&self->sources, source, strlen(source)) != DICTIONARY_NONE ||
           fail_input(error,
                      "%s holds the results of another experiment, %s/%s; choose a directory with "
                      "--out",
                      out, out, source);
}

/* As paths from the directory of results. */
static void add_files(found_runs *self, size_t number, name_list *files) {
    pool *owner = &self->memory;
    const char *name = dictionary_key(&self->directories, number),
               *directory = pool_format(owner, "%s/%s", self->experiment->out, name);
    const name_list own = directory ? record_belongings(directory, owner) : (name_list){0};
    for (size_t i = 0; i < own.count; i++)
        name_list_add(files, owner, pool_format(owner, "%s/%s", name, own.names[i]));
}

static bool copy_summary(backup *earlier, settle_error *error) {
    for (const char *const *name = summary_files; *name; name++) {
        text content = {.owner = earlier->memory};
        const char *from = pool_format(earlier->memory, "%s/%s", earlier->out, *name);
        if (file_kind_of(from) != FILE_PLAIN)
            continue;
        const char *to = backup_path(earlier, *name, error);
        if (!to || !file_read(from, &content, error) || !file_write(to, &content, error))
            return false;
    }
    return true;
}

static bool has_foreign_runs(const found_runs *self) {
    for (size_t i = 0; i < self->directories.count; i++)
        if (self->runs[i].match != SAME_KEYS && self->runs[i].match != EDITED)
            return true;
    return false;
}

/* The edited runs go too: in a sweep that has changed its shape, they are other points. */
static bool move_all(found_runs *self, const guard *checked, warning_list *warnings,
                     settle_error *error) {
    pool *memory = &self->memory;
    backup earlier = {memory, self->experiment->out, NULL};
    name_list files = {0};
    size_t moved = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < self->directories.count; i++) {
        if (self->runs[i].match == SAME_KEYS)
            continue;
        ok = check_owner(self, &self->runs[i], error);
        add_files(self, i, &files);
        moved++;
    }
    for (size_t i = 0; ok && i < files.count; i++)
        ok =
            guard_spares(checked, pool_format(memory, "%s/%s", earlier.out, files.names[i]), error);
    ok = ok && pool_ok(memory, error);
    for (size_t i = 0; ok && i < files.count; i++)
        ok = backup_file_of_run(&earlier, files.names[i], error);
    ok = ok && restore_shifted(self, earlier.place, &moved, error) &&
         (moved == 0 || copy_summary(&earlier, error));
    if (ok && moved > 0)
        warning_add(warnings, "%zu earlier %s no part of this experiment, and %s been moved to %s",
                    moved, moved == 1 ? "run is" : "runs are", moved == 1 ? "has" : "have",
                    earlier.place);
    return ok;
}

bool move_foreign_runs(const guard *checked, warning_list *warnings, settle_error *error) {
    found_runs self = {.experiment = checked->experiment};
    self.directories.owner = self.sources.owner = &self.memory;
    directory_lock(&self.memory, self.experiment->out); /* shards may start together */
    const bool ok = find_runs(&self, error) && match_jobs(&self, error) &&
                    (!self.experiment->resume || find_shifted(&self, checked->inputs, error)) &&
                    (!has_foreign_runs(&self) || move_all(&self, checked, warnings, error));
    pool_free(&self.memory);
    return ok;
}
