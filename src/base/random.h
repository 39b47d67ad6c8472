/* Counter-based random numbers: a pure function of (seed, stream, item), so no order of work can
 * change them. kernels.cl.d/random.cl computes the same bits. */
#ifndef SETTLE_BASE_RANDOM_H
#define SETTLE_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* A bijection on 32 bits with Wellons's "lowbias32" multipliers. */
static inline uint32_t scramble(uint32_t x) {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

/* A stream is an iteration, a restart, or any other use that needs numbers of its own. */
static inline uint32_t random_key(uint32_t seed, uint32_t stream) {
    return scramble(scramble(seed + 0x9e3779b9U) ^ stream);
}

static inline uint32_t random_bits(uint32_t key, uint32_t item) {
    return scramble(scramble(item ^ key) + key);
}

/* Strictly between 0 and 1, and exact as a float. */
static inline float random_uniform(uint32_t key, uint32_t item) {
    return ((float)(random_bits(key, item) >> 9) + 0.5F) * 0x1p-23F;
}

static inline uint32_t random_below(uint32_t key, uint32_t item, size_t bound) {
    return (uint32_t)((uint64_t)random_bits(key, item) * bound >> 32);
}

/* A seed of up to 53 bits, as a config gives it, folded to the generator's 32. */
static inline uint32_t seed_bits(double seed) {
    const uint64_t whole = (uint64_t)seed;
    return (uint32_t)whole ^ scramble((uint32_t)(whole >> 32));
}

#endif
