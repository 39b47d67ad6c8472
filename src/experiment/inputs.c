#include "experiment/inputs.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "device/source.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    uint64_t hash;
    size_t files;
    double newest; /* of their last changes, in seconds */
} survey;

static void add_file(survey *seen, const char *path) {
    file_facts facts;
    if (!path || !file_describe(path, &facts))
        return;
    const int64_t stamped[] = {facts.bytes, facts.seconds, facts.nanoseconds};
    seen->hash = stored_hash(seen->hash, stamped, sizeof stamped);
    seen->files++;
    seen->newest = fmax(seen->newest, (double)facts.seconds + 1e-9 * (double)facts.nanoseconds);
}

static survey named_files(const job *run) {
    survey seen = {0};
    const settle_options *const sections[] = {run->problem, run->solver};
    for (size_t s = 0; s < COUNT_OF(sections); s++)
        for (const option *entry = sections[s]->entries;
             entry < sections[s]->entries + sections[s]->count; entry++)
            if (entry->value.type == KEY_PATH)
                add_file(&seen, entry->value.text);
    return seen;
}

static survey kernel_files(job *run) {
    survey seen = {0};
    const name_list files = kernel_overrides(&run->memory, option_text(run->solver, "kernels"));
    for (size_t i = 0; i < files.count; i++)
        add_file(&seen, files.names[i]);
    return seen;
}

static const char *stamp_of(job *run, survey named, survey kernels) {
    text stamp = {.owner = &run->memory};
    text_add(&stamp, "%016" PRIx64, named.hash);
    if (kernels.files > 0)
        text_add(&stamp, "-%016" PRIx64, kernels.hash);
    return text_string(&stamp);
}

const char *inputs_stamp(job *run) {
    return stamp_of(run, named_files(run), kernel_files(run));
}

bool inputs_are_unchanged(job *run, const char *stamp, const char *record) {
    const survey named = named_files(run), kernels = kernel_files(run);
    if (same(stamp, stamp_of(run, named, kernels)))
        return true;
    /* Earlier stamps left solver.kernels' files out, so their age must tell. */
    survey written = {0};
    add_file(&written, record);
    return option_text(run->solver, "kernels") && same(stamp, stamp_of(run, named, (survey){0})) &&
           kernels.newest < written.newest;
}
