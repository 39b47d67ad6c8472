/* Sends frames through a channel, and gives the LLR of each bit. The host defines:
 *
 *   CHANNEL  0 for Gaussian noise, 1 for flips, 2 for erasures
 *   PLANES   the bits of a real symbol. With more than one, they choose its level as 5G's QAM does
 *
 * The words come in slices of 32 frames, [slice][plane][symbol], and the LLRs go out as
 * [frame][plane][symbol]. A vector runs along the symbols, and is paired with one in the other half
 * of the frame, so that no draw depends on the shape. */
/* Interface 6 */
#include "codes_shared.h"
#include "common.cl"
#include "random.cl"

/* Two normal numbers, by Box and Muller. The angle covers half a circle, and a spare bit the rest.
 */
INLINE void normal_pair(uintv key, uintv item, floatv *first, floatv *second) {
    const floatv radius = sqrt(-2 * quick_log(random_uniform(key, 2 * item)));
    const uintv bits = random_bits(key, 2 * item + 1);
    const floatv x = (to_floatv(as_intv(bits >> 9)) + 0.5f) * (0x1p-23f * M_PI_F) - M_PI_2_F,
                 z = x * x;
    const floatv sine =
        1 - z * (1.0f / 6 - z * (1.0f / 120 -
                                 z * (1.0f / 5040 - z * (1.0f / 362880 - z * (1.0f / 39916800)))));
    const floatv cosine =
        1 -
        z * (0.5f - z * (1.0f / 24 - z * (1.0f / 720 - z * (1.0f / 40320 - z * (1.0f / 3628800)))));
    *first = radius * x * sine;
    *second = as_floatv(as_uintv(radius * cosine) ^ bits << 31);
}

/* 1 for a 0 and -1 for a 1. */
INLINE floatv sign_sent(global const uint *slice, uint frame) {
    return as_floatv(as_uintv((floatv)1) | *(global const uintv *)slice >> frame % 32 << 31);
}

/* Of a label whose plane p is bit p. */
INLINE float level_of(uint label) {
    float level = 0;
    for (int plane = PLANES - 1; plane >= 0; plane--)
        level = (label >> plane & 1 ? -1 : 1) * ((float)(1 << (PLANES - 1 - plane)) - level);
    return level;
}

/* ln of the sum of the likelihoods of the levels that have this bit, up to a constant. */
INLINE floatv log_likelihood(floatv y, float weight, uint plane, uint bit) {
    floatv top = -FLT_MAX, sum = 0;
#pragma unroll
    for (uint label = 0; label < 1 << PLANES; label++)
        if ((label >> plane & 1) == bit)
            top = larger(top, weight * level_of(label) * (2 * y - level_of(label)));
#pragma unroll
    for (uint label = 0; label < 1 << PLANES; label++)
        if ((label >> plane & 1) == bit)
            sum +=
                quick_exp(smaller(weight * level_of(label) * (2 * y - level_of(label)) - top, 0));
    return top + quick_log(sum);
}

/* `draw` is normal for Gaussian noise, and else uniform. */
INLINE void send(channel_job job, uint frame, global const uint *slice, floatv draw,
                 global float *to) {
    const float weight = 0.5f / (job.sigma * job.sigma);
    floatv level = 0;
#pragma unroll
    for (int plane = PLANES - 1; plane >= 0; plane--)
        level = sign_sent(slice + plane * job.pitch, frame) *
                ((float)(1 << (PLANES - 1 - plane)) - level);
    const floatv y = level + job.sigma * draw;
    if (CHANNEL > 0)
        *(global floatv *)to = job.size * (draw >= job.sigma ? level : CHANNEL == 1 ? -level : 0);
    else if (PLANES == 1)
        *(global floatv *)to = job.beta * 4 * weight * y;
    else
#pragma unroll
        for (uint plane = 0; plane < PLANES; plane++)
            *(global floatv *)(to + plane * job.pitch) =
                job.beta *
                (log_likelihood(y, weight, plane, 0) - log_likelihood(y, weight, plane, 1));
}

/* `first` is the place of the first frame among the words. */
KERNEL channel_send(channel_job job, uint first, global const uint *words, global float *llr) {
    const uint half_pitch = job.pitch / 2;
    const span frames = group_share(job.frames, 1);
    for (uint i = frames.first; i < frames.end; i++) {
        const uint frame = first + i;
        const uintv key = random_bits(job.key, job.first_frame + frame);
        global const uint *slice = words + (size_t)(frame / 32) * PLANES * job.pitch;
        global float *to = llr + (size_t)i * PLANES * job.pitch;
        for (uint at = OWN_START; at < half_pitch; at += STRIDE) {
            const uintv item = job.first_item + at + as_uintv(LANE);
            floatv draw = random_uniform(key, 2 * item), other = random_uniform(key, 2 * item + 1);
            if (CHANNEL == 0)
                normal_pair(key, item, &draw, &other);
            send(job, frame, slice + at, draw, to + at);
            send(job, frame, slice + half_pitch + at, other, to + half_pitch + at);
        }
    }
}
