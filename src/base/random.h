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

/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), for draws that are themselves an answer. It
 * is slower than the above, and passes the statistical tests that Monte Carlo asks for. */
static inline void philox(uint64_t key, uint32_t words[static 4]) {
    uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++, low += 0x9e3779b9U, high += 0xbb67ae85U) {
        const uint64_t first = (uint64_t)0xd2511f53U * words[0],
                       second = (uint64_t)0xcd9e8d57U * words[2];
        words[0] = (uint32_t)(second >> 32) ^ words[1] ^ low;
        words[1] = (uint32_t)second;
        words[2] = (uint32_t)(first >> 32) ^ words[3] ^ high;
        words[3] = (uint32_t)first;
    }
}

/* From 0 up to but not including 1, in 53 bits. */
static inline double philox_uniform(uint64_t seed, uint64_t stream, uint64_t item) {
    uint32_t words[] = {(uint32_t)item, (uint32_t)(item >> 32), (uint32_t)stream,
                        (uint32_t)(stream >> 32)};
    philox(seed, words);
    return (double)(((uint64_t)words[0] << 32 | words[1]) >> 11) * 0x1p-53;
}

/* A seed of up to 53 bits, as a config gives it, folded to the generator's 32. */
static inline uint32_t seed_bits(double seed) {
    const uint64_t whole = (uint64_t)seed;
    return (uint32_t)whole ^ scramble((uint32_t)(whole >> 32));
}

#endif
