/* A check's rule. With q = posterior - old message on each of its edges, a decoder takes each q,
 * turns, and then asks for the messages in reverse order. A message has the sign of the product of
 * the other q. Here its size is
 *
 *     scale x the least other |q| - offset, or 0 if that is less
 *
 * `room` has four rows for each edge, and the decoder keeps the q in the first `widest`. */
/* Interface 1 */

typedef struct {
    softv least, second;       /* of the sizes */
    softv to_others, to_least; /* the messages' */
    signv sign;
} check_state;

/* Floats have no largest message but the frame's `ceiling`. */
INLINE check_state check_begin(softv ceiling) {
    return (check_state){ceiling, ceiling, (softv)0, (softv)0, (signv)0};
}

INLINE void check_take(check_state *check, global storedv *room, size_t widest, size_t i, softv q) {
    const softv size = soft_size(q);
    check->sign ^= sign_of(q);
    check->second = soft_min(check->second, soft_max(check->least, size));
    check->least = soft_min(check->least, size);
}

INLINE softv shrunk(softv size, decode_job job) {
#if SOFT_BITS == 32
    return larger(size * job.scale - job.offset, 0);
#else
    const broadv scale = (broadv)(BROAD)(job.scale * 128 + 0.5f), half_step = (broadv)64;
    const softv scaled = job.scale == 1 ? size : narrow((broaden(size) * scale + half_step) >> 7);
    return soft_min(
        soft_max(scaled - (softv)(soft)min(job.offset + 0.5f, (float)CERTAIN), (softv)0),
        (softv)LARGEST_MESSAGE);
#endif
}

/* Unless the two are stored, the compiler chooses first, and shrinks each message anew. */
INLINE void check_turn(check_state *check, global storedv *room, uint degree, decode_job job) {
    ROW(room, job.widest) = check->to_others = shrunk(check->least, job);
    ROW(room, job.widest + 1) = check->to_least = shrunk(check->second, job);
}

/* All ones on the edge that had the least size. In a vector of integers the size of the lowest
 * wraps round here, which does no harm: if it is the least, so is the second. */
INLINE signv gets_second(const check_state *check, softv q) {
    const softv size = SOFT_BITS < 32 && SOFT_WIDTH > 1 ? with_sign(q, sign_of(q)) : soft_size(q);
    return size == check->least ? (signv)(-1) : (signv)0;
}

INLINE softv check_give(check_state *check, global storedv *room, size_t widest, size_t i,
                        softv q) {
    return with_sign(gets_second(check, q) ? check->to_least : check->to_others,
                     check->sign ^ sign_of(q));
}
