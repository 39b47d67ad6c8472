/* A copy on all of a device's cores: the yardstick for kernels that are bound by memory. */
/* Interface 2 */

KERNEL stream_copy(global const float *from, global float *to, uint count) {
    const span share = share_of(count);
    for (uint i = share.first; i < share.end; i += STRIDE)
        store(load(from + i), to + i);
}
