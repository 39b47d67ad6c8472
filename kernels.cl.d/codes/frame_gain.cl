/* The gain that brings a frame's soft bits, of any scale, to LLRs as they would be at the code's
 * threshold. A frame with less noise than that is then underrated, which it can afford.
 *
 * An LLR x carries about min(|x| / WHOLE_BIT, 1) bits. With a share r of the heard bits to be
 * learned, the gain is that at which they carry r + r (1 - r) / 2 each. Erasures, known bits and
 * outliers hardly move it. All sums are of integers, so it does not depend on the shape. */
/* Interface 6 */
#include "codes_shared.h"
#include "common.cl"

#define WHOLE_BIT 4.5f
#define FAINTEST 1e-30f /* a smaller size is not heard */
enum { WHOLE = 256, SAMPLE_GRAINS = 32, MOST_STEPS = 32 };

/* Grains of a frame, evenly spread. */
typedef struct {
    global const float *frame;
    uint count, skip;
} sample;

/* 0 for a bit that is erased or certain. */
INLINE floatv heard_size(floatv x) {
    return ((fabs(x) > FAINTEST) & (fabs(x) <= FLT_MAX)) ? fabs(x) : 0;
}

INLINE floatv sampled(sample some, uint at) {
    return heard_size(load(some.frame + at / PITCH_GRAIN * some.skip + at % PITCH_GRAIN));
}

INLINE uint total_of(intv counts, local uint *room) {
    return group_count(lanes_count(counts), room);
}

/* What each heard bit should carry, of WHOLE. */
INLINE uint share_to_carry(global const float *frame, uint pitch, uint unknowns, local uint *room) {
    intv heard = 0, certain = 0;
    for (uint bit = OWN_START; bit < pitch; bit += STRIDE) {
        heard += heard_size(load(frame + bit)) > 0 ? (intv)1 : 0;
        certain += fabs(load(frame + bit)) > FLT_MAX ? (intv)1 : 0;
    }
    const ulong left = unknowns - min(total_of(certain, room), unknowns);
    const uint rate = clamp(WHOLE * left / max(total_of(heard, room), 1u), 4UL, WHOLE - 8UL);
    return rate + rate * (WHOLE - rate) / (2 * WHOLE);
}

/* `unknowns` is the dimension of the code. What the bits carry is concave in the gain, so Newton's
 * method finds it in a few steps, from a power of two near the sizes' geometric mean. */
INLINE float frame_gain(global const float *frame, uint pitch, uint unknowns, local uint *room) {
    const uint grains = pitch / PITCH_GRAIN, every = (grains + SAMPLE_GRAINS - 1) / SAMPLE_GRAINS;
    const sample some = {frame, (grains + every - 1) / every * PITCH_GRAIN, every * PITCH_GRAIN};
    intv counts = 0, exponents = 0;
    for (uint at = OWN_START; at < some.count; at += STRIDE) {
        counts += sampled(some, at) > 0 ? (intv)1 : 0;
        exponents += as_intv(sampled(some, at)) >> 23;
    }
    const uint heard = total_of(counts, room),
               exponent = total_of(exponents, room) / max(heard, 1u);
    const int wanted = heard * share_to_carry(frame, pitch, unknowns, room);
    float gain = WHOLE * as_float((253 - min(exponent, 250u)) << 23);
    for (int step = 0, ratio = 0; step < MOST_STEPS && abs(ratio - WHOLE) > WHOLE / 16; step++) {
        intv whole = 0, partial = 0;
        for (uint at = OWN_START; at < some.count; at += STRIDE) {
            const intv carried = to_intv(smaller(gain * sampled(some, at), WHOLE));
            whole += carried & WHOLE;
            partial += carried & (WHOLE - 1);
        }
        const int lacking = wanted - (int)total_of(whole, room);
        ratio = WHOLE * lacking / (int)max(total_of(partial, room), 1u);
        ratio = heard ? clamp(ratio, WHOLE / 2, 16 * WHOLE) : WHOLE;
        gain *= ratio * (1.0f / WHOLE);
    }
    return heard ? gain * (WHOLE_BIT / WHOLE) : 1;
}
