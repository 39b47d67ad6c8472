/* Hands out ranges of a buffer that does not exist yet, to learn how large it must be. */
#ifndef SETTLE_BASE_ARENA_H
#define SETTLE_BASE_ARENA_H

#include "base/pool.h"

/* It starts as {owner}. */
typedef struct {
    pool *owner;
    size_t used, peak; /* the end of the last range that is taken; the most that this has been */
    struct hole {
        size_t start, end;
    } * holes; /* in order, and never touching */
    size_t count;
} arena;

size_t arena_take(arena *self, size_t size);
void arena_give_back(arena *self, size_t start, size_t size);

#endif
