/* Disjoint sets, as an array of parents. An item that is its own parent stands for its set. */
#ifndef SETTLE_BASE_SETS_H
#define SETTLE_BASE_SETS_H

#include <stdint.h>

/* It halves the path as it goes. */
static inline uint32_t root_of(uint32_t *parent, uint32_t item) {
    while (parent[item] != item)
        item = parent[item] = parent[parent[item]];
    return item;
}

#endif
