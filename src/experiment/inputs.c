#include "experiment/inputs.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "device/replacements.h"

#include <inttypes.h>
#include <math.h>

static name_list named_files(const job *run, pool *owner) {
    name_list paths = {0};
    const settle_options *const sections[] = {run->problem, run->solver};
    for (size_t s = 0; s < COUNT_OF(sections); s++)
        for (const option *entry = sections[s]->entries;
             entry < sections[s]->entries + sections[s]->count; entry++)
            if (entry->value.type == KEY_PATH)
                name_list_add(&paths, owner, pool_format(owner, "%s", entry->value.text));
    return paths;
}

static uint64_t hash_text(uint64_t hash, const char *words) {
    return hash_bytes(hash, words, strlen(words));
}

uint64_t inputs_hash_of_paths(job *run) {
    const name_list paths = named_files(run, &run->memory);
    uint64_t hash = 0;
    for (size_t i = 0; i < paths.count; i++)
        hash = hash_text(hash, paths.names[i]);
    return hash;
}

static uint64_t state_of(uint64_t hash, name_list paths) {
    for (size_t i = 0; i < paths.count; i++) {
        file_facts facts;
        file_describe(paths.names[i], &facts);
        const int64_t state[] = {(int64_t)facts.identity.number, facts.bytes, facts.touched};
        hash = hash_bytes(hash_text(hash, paths.names[i]), state,
                          facts.kind == FILE_PLAIN ? sizeof state : 0);
    }
    return hash;
}

static uint64_t state_now(const input_files *files) {
    return state_of(state_of(state_of(hash_text(0, files->kind), files->named), files->kernels),
                    files->indirect);
}

bool inputs_find(input_files *self, job *run, settle_error *error) {
    input_files found = {.kind = run->kind->name, .indirect = self->indirect};
    found.named = named_files(run, &found.memory);
    /* A fault in them fails the run itself. */
    const replacements *kernels = replacements_find(&found.memory, run->solver, NULL);
    found.kernels = kernels ? kernels->inputs : (name_list){0};
    if (state_now(&found) == self->state && !found.memory.refused) {
        pool_free(&found.memory);
        return pool_ok(&self->memory, error);
    }
    for (size_t i = 0; i < found.named.count; i++)
        found.has_stream |= file_kind_of(found.named.names[i]) == FILE_STREAM;
    found.indirect = (name_list){0};
    if (!found.has_stream)
        problem_indirect_inputs(run->problem, &found.indirect, &found.memory);
    found.state = state_now(&found);
    pool_free(&self->memory);
    *self = found;
    return pool_ok(&self->memory, error);
}

static const char *stamp_text(input_files *self, uint64_t files, uint64_t kernels) {
    text stamp = {.owner = &self->memory};
    text_add(&stamp, "%016" PRIx64, files);
    if (kernels)
        text_add(&stamp, "-%016" PRIx64, kernels);
    return text_string(&stamp);
}

/* Names count too, since a kernel's name says what it replaces. */
static uint64_t content_of(uint64_t hash, name_list paths) {
    for (size_t i = 0; i < paths.count; i++) {
        if (file_kind_of(paths.names[i]) != FILE_PLAIN)
            continue;
        hash = hash_text(hash, path_name(paths.names[i]));
        file_hash(paths.names[i], &hash);
    }
    return hash;
}

const char *inputs_stamp(input_files *self) {
    if (!self->stamp)
        self->stamp = stamp_text(self, content_of(content_of(0, self->named), self->indirect),
                                 content_of(0, self->kernels));
    return state_now(self) == self->state ? self->stamp : "";
}

/* Version 0.1.0 stamped sizes and dates, and only of some files. The age of the others must tell.
 */

static uint64_t dates_of(name_list paths) {
    uint64_t hash = 0;
    for (size_t i = 0; i < paths.count; i++) {
        file_facts facts;
        if (file_describe(paths.names[i], &facts))
            hash = stored_hash(hash, (int64_t[]){facts.bytes, facts.seconds, facts.nanoseconds},
                               3 * sizeof(int64_t));
    }
    return hash;
}

static double newest_of(name_list paths) {
    double newest = -INFINITY;
    for (size_t i = 0; i < paths.count; i++)
        newest = fmax(newest, file_date(paths.names[i]));
    return newest;
}

const char *inputs_former_stamp(input_files *self, const char *written) {
    return newest_of(self->indirect) <= file_date(written)
               ? stamp_text(self, dates_of(self->named), dates_of(self->kernels))
               : "";
}

bool inputs_are_unchanged(input_files *self, const job *run, const char *stamp,
                          const char *record) {
    if (self->has_stream || !stamp[0])
        return false;
    if (same(stamp, inputs_stamp(self)))
        return true;
    const char *former = inputs_former_stamp(self, record);
    return same(stamp, former) ||
           (option_text(run->solver, "kernels") && starts_with(former, stamp) &&
            newest_of(self->kernels) < file_date(record));
}
