#include "solvers/clm/coarsening.h"

#include "base/numbers.h"
#include "solve/parallel.h"
#include "solvers/clm/tally.h"

#include <string.h>

enum { MOST_SHARES = 16, SHARE_ENTRIES = 1 << 18, SAMPLE_STRIDE = 127 };

/* Some blocks, whose rows one thread writes from `first_entry` on. */
typedef struct {
    uint32_t first, end;
    size_t first_entry, entries;
    bool failed;
} share;

typedef struct {
    const interaction *f;
    const buckets *blocks;
    const int32_t *block_of;
    interaction *out;
    share shares[MOST_SHARES];
} coarsening;

/* Writes the tally as a row, and clears it. Returns its length. */
static uint32_t write_row(tally *met, uint32_t block, uint32_t *column, double *value) {
    uint32_t length = 0;
    for (const uint32_t *other = met->labels; other < met->labels + met->count; other++) {
        column[length] = *other;
        value[length] = met->of[*other].sum;
        length += (*other != block) & (value[length] != 0);
        met->of[*other] = (subtotal){0};
    }
    met->count = 0;
    return length;
}

/* For now `first_entry` gets the rows' lengths. */
static void merge_share(void *context, size_t index, task_group *workers) {
    (void)workers;
    coarsening *self = context;
    share *own = &self->shares[index];
    const buckets *blocks = self->blocks;
    interaction *out = self->out;
    pool scratch = {0};
    tally met = tally_new(&scratch, out->features);
    size_t end = own->first_entry;
    own->failed = !pool_ok(&scratch, NULL);
    for (uint32_t block = own->first; !own->failed && block < own->end; block++) {
        for (uint32_t at = blocks->start[block]; at < blocks->start[block + 1]; at++) {
            fetch_rows_ahead(self->f, blocks->item, at, self->f->features);
            tally_row(&met, self->f, blocks->item[at], self->block_of);
        }
        end += out->first_entry[block + 1] =
            write_row(&met, block, out->column + end, out->value.wide + end);
    }
    own->entries = end - own->first_entry;
    pool_free(&scratch);
}

/* The same, with an entry for each of f's between two blocks. */
static void copy_share(void *context, size_t index, task_group *workers) {
    (void)workers;
    coarsening *self = context;
    share *own = &self->shares[index];
    const buckets *blocks = self->blocks;
    const interaction out = *self->out;
    size_t end = own->first_entry;
    for (uint32_t block = own->first; block < own->end; block++) {
        const size_t start = end;
        for (uint32_t at = blocks->start[block]; at < blocks->start[block + 1]; at++) {
            fetch_rows_ahead(self->f, blocks->item, at, self->f->features);
            const listed_row row = sparse_row(self->f, blocks->item[at]);
            for (size_t k = 0; k < row.count; k++) {
                const uint32_t other = out.column[end] = (uint32_t)self->block_of[row.column[k]];
                if (out.value.wide)
                    out.value.wide[end] = row.value.wide[row.first + k];
                else
                    out.value.narrow[end] = row.value.narrow[row.first + k];
                end += other != block;
            }
        }
        out.first_entry[block + 1] = (uint32_t)(end - start);
    }
    own->entries = end - own->first_entry;
}

/* In a large, tangled f, few entries join the same two blocks, and merging those would cost more
 * than it saves. A sample of the blocks tells. */
static bool merging_pays(const coarsening *self, pool *scratch) {
    const buckets *blocks = self->blocks;
    if (self->f->kind != INTERACTION_SPARSE || listed_count(self->f) < SHARE_ENTRIES)
        return true;
    uint32_t *last_met = pool_array(scratch, uint32_t, self->out->features); /* by block, plus 1 */
    size_t entries = 0, repeats = 0;
    for (uint32_t block = 0; last_met && block < self->out->features; block += SAMPLE_STRIDE)
        for (uint32_t at = blocks->start[block]; at < blocks->start[block + 1]; at++) {
            const listed_row row = sparse_row(self->f, blocks->item[at]);
            for (size_t k = 0; k < row.count; k++, entries++) {
                const uint32_t other = (uint32_t)self->block_of[row.column[k]];
                repeats += other != block && last_met[other] == block + 1;
                last_met[other] = block + 1;
            }
        }
    pool_release(scratch, last_met);
    return repeats >= entries / 8;
}

/* Each gets room for the longest that its rows can be. Returns the room of all. */
static size_t plan_shares(coarsening *self, size_t count, bool merges) {
    const buckets *blocks = self->blocks;
    size_t room = 0, read = 0;
    for (uint32_t index = 0, block = 0; index < count; index++) {
        self->shares[index] = (share){block, .first_entry = room};
        for (; block < self->out->features &&
               (index + 1 == count || read * count < (index + 1) * listed_count(self->f));
             block++) {
            size_t entries = 0;
            for (uint32_t at = blocks->start[block]; at < blocks->start[block + 1]; at++)
                entries += interaction_listed(self->f, blocks->item[at]).count;
            read += entries;
            room += merges ? size_min(entries, self->out->features) : entries;
        }
        self->shares[index].end = block;
    }
    return room;
}

bool coarsen_entries(const interaction *f, const buckets *blocks, const int32_t *block_of,
                     interaction *out, pool *owner) {
    coarsening self = {f, blocks, block_of, .out = out};
    const bool merges = merging_pays(&self, owner), is_wide = merges || f->value.wide;
    const size_t count = size_min(1 + listed_count(f) / SHARE_ENTRIES, MOST_SHARES),
                 room = plan_shares(&self, count, merges);
    out->column = pool_array(owner, uint32_t, room);
    out->value = is_wide ? (reals){.wide = pool_array(owner, double, room), .count = room}
                         : reals_new(owner, room);
    if (!pool_ok(owner, NULL))
        return false;
    parallel_run(count, merges ? merge_share : copy_share, &self, NULL);
    size_t end = 0;
    for (const share *own = self.shares; own < self.shares + count; end += own++->entries) {
        if (own->failed)
            return false;
        memmove(out->column + end, out->column + own->first_entry,
                own->entries * sizeof *out->column);
        if (is_wide)
            memmove(out->value.wide + end, out->value.wide + own->first_entry,
                    own->entries * sizeof *out->value.wide);
        else
            memmove(out->value.narrow + end, out->value.narrow + own->first_entry,
                    own->entries * sizeof *out->value.narrow);
    }
    for (size_t block = 0; block < out->features; block++)
        out->first_entry[block + 1] += out->first_entry[block];
    return true;
}
