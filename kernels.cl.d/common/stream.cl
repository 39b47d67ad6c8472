/* Copies on all of a device's cores. The faster is the yardstick for kernels bound by memory. */
/* Interface 6 */
#include "common.cl"

KERNEL stream_copy(global const float *from, global float *to, uint count) {
    const span share = share_of(count);
    for (uint i = share.first; i < share.end; i += STRIDE)
        store(load(from + i), to + i);
}

KERNEL stream_past_cache(global const float *from, global float *to, uint count) {
    const span share = share_of(count);
    for (uint i = share.first; i < share.end; i += STRIDE)
        store_past_cache(load(from + i), to + i);
}
