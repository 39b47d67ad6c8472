/* A max-heap over the items 0 .. count - 1, whose priorities can change. The lower item wins
 * a tie. */
#ifndef SETTLE_BASE_HEAP_H
#define SETTLE_BASE_HEAP_H

#include "base/pool.h"

#include <stdint.h>

typedef struct {
    size_t count;
    double *priority; /* by item */
    uint32_t *item;   /* by place; item[0] is the top */
    uint32_t *place;  /* by item */
} heap;

/* Every priority starts at 0. */
bool heap_init(heap *queue, pool *owner, size_t count);
void heap_set(heap *queue, uint32_t item, double priority);

#endif
