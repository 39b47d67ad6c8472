/* A stable counting sort: the items 0 .. count - 1, grouped by a small key. */
#ifndef SETTLE_BASE_BUCKETS_H
#define SETTLE_BASE_BUCKETS_H

#include "base/pool.h"

#include <stdint.h>

typedef struct {
    uint32_t *start; /* bucket b is item[start[b]] .. item[start[b + 1] - 1] */
    uint32_t *item;
} buckets;

/* Every key is below `bucket_count`. Items keep the order they have in `order`, or are in
 * ascending order if that is NULL. */
bool buckets_fill(buckets *out, pool *owner, const uint32_t *key_of, const uint32_t *order,
                  size_t count, size_t bucket_count);

static inline uint32_t bucket_size(const buckets *all, size_t bucket) {
    return all->start[bucket + 1] - all->start[bucket];
}

#endif
