/* Rows of bits in words of 32, lowest first, as kernels have them. */
#ifndef SETTLE_BASE_BITS_H
#define SETTLE_BASE_BITS_H

#include "base/numbers.h"

static inline size_t words_for_bits(size_t bits) {
    return divide_up(bits, 32);
}
static inline uint32_t bit_at(const uint32_t *row, size_t index) {
    return row[index / 32] >> index % 32 & 1;
}
/* If `bit` is 1. */
static inline void bit_flip(uint32_t *row, size_t index, uint32_t bit) {
    row[index / 32] ^= bit << index % 32;
}

#endif
