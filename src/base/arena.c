#include "base/arena.h"

#include "base/numbers.h"

#include <string.h>

static size_t length_of(const struct hole *gap) {
    return gap->end - gap->start;
}

static void close_hole(arena *self, size_t index) {
    memmove(self->holes + index, self->holes + index + 1,
            (--self->count - index) * sizeof *self->holes);
}

/* From the smallest hole that will do, else from the end. */
size_t arena_take(arena *self, size_t size) {
    struct hole *best = NULL;
    for (size_t i = 0; i < self->count; i++)
        if (length_of(&self->holes[i]) >= size &&
            (!best || length_of(&self->holes[i]) < length_of(best)))
            best = &self->holes[i];
    const size_t start = best ? best->start : self->used;
    if (!best) {
        self->used += size;
        self->peak = size_max(self->peak, self->used);
    } else if (length_of(best) == size) {
        close_hole(self, (size_t)(best - self->holes));
    } else {
        best->start += size;
    }
    return start;
}

void arena_give_back(arena *self, size_t start, size_t size) {
    struct hole gap = {start, start + size};
    size_t at = 0;
    while (at < self->count && self->holes[at].end < gap.start)
        at++;
    while (at < self->count && self->holes[at].start <= gap.end) {
        gap.start = size_min(gap.start, self->holes[at].start);
        gap.end = size_max(gap.end, self->holes[at].end);
        close_hole(self, at);
    }
    if (gap.end == self->used) {
        self->used = gap.start;
    } else if (pool_grow(self->owner, self->holes, self->count + 1)) {
        memmove(self->holes + at + 1, self->holes + at, (self->count++ - at) * sizeof gap);
        self->holes[at] = gap;
    }
}
