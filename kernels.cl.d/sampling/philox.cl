/* Philox4x32-10 in each lane; base/random.h computes the same bits. */
/* Interface 6 */
#include "common.cl"

typedef struct {
    uintv x, y, z, w;
} four_words;

typedef struct {
    uintv high, low;
} long_product;

#if WIDTH == 1
INLINE long_product multiply_long(uint a, uint b) {
    return (long_product){mul_hi(a, b), a * b};
}
#else
/* A CPU multiplies every other lane into a pair of lanes, so take the even ones and then the odd.
 */
#define HALF_OF_4 2
#define HALF_OF_8 4
#define HALF_OF_16 8
#define PAIRS(name) JOIN(name, JOIN(HALF_OF_, WIDTH))
INLINE long_product multiply_long(uintv a, uint b) {
    const ulong low = 0xffffffff;
    const PAIRS(ulong) pairs = PAIRS(as_ulong)(a), even = (pairs & low) * b,
                       odd = (pairs >> 32) * b;
    return (long_product){as_uintv(even >> 32 | (odd & ~low)), as_uintv((even & low) | odd << 32)};
}
#endif

INLINE four_words philox(four_words c, uint low, uint high) {
#pragma unroll
    for (int round = 0; round < 10; round++, low += 0x9e3779b9u, high += 0xbb67ae85u) {
        const long_product x = multiply_long(c.x, 0xd2511f53u), z = multiply_long(c.z, 0xcd9e8d57u);
        c = (four_words){z.high ^ c.y ^ low, z.low, x.high ^ c.w ^ high, x.low};
    }
    return c;
}

/* Strictly between 0 and 1. */
INLINE floatv uniform_from(uintv bits) {
    return (to_floatv(as_intv(bits >> 9)) + 0.5f) * 0x1p-23f;
}
