/* Counter-based random numbers, bit for bit those of src/base/random.h. */
/* Interface 6 */
#include "common.cl"

INLINE uintv scramble(uintv x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

INLINE uint random_key(uint seed, uint stream) {
    uintv key = scramble(scramble(seed + 0x9e3779b9u) ^ stream);
    return LANE_OF(uint, key, 0);
}

INLINE uintv random_bits(uintv key, uintv item) {
    return scramble(scramble(item ^ key) + key);
}

/* Strictly between 0 and 1. */
INLINE floatv random_uniform(uintv key, uintv item) {
    return (to_floatv(as_intv(random_bits(key, item) >> 9)) + 0.5f) * 0x1p-23f;
}
