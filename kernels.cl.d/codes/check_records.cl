/* Min-sum in layered order, for checks of many bits. In place of its messages a check keeps a
 * record:
 *
 *     the two sizes that they have;
 *     for each FLAG_BITS edges, a word of their signs, and one that says which have the larger size
 *
 * The first edge has a word's top bit. The records of all checks lie one after another. */
/* Interface 6 */
#include "min_sum.cl"

#define FLAG_BITS (SOFT_WIDTH == 1 ? 32 : SOFT_BITS)
#define RECORD_ROWS(degree) (2 + 2 * (((degree) + FLAG_BITS - 1) / FLAG_BITS))

#if SOFT_BITS == 32
#define from_record as_floatv
#else
#define from_record(x) (x)
#endif

INLINE signv push_sign(signv word, signv sign) {
#if SOFT_WIDTH == 1 /* a sum would become a funnel shift, which Oclgrind does not know */
    return bitselect(word << 1, sign >> 31, 1);
#else
    return (word << 1) - (sign >> (FLAG_BITS - 1));
#endif
}

/* The host says whether the posteriors are FAR_AWAY: too many for the nearest caches. */
INLINE void fetch_posterior(global const storedv *posterior, global const uint *bit) {
    if (FAR_AWAY)
        prefetch_line(&ROW(posterior, bit[FETCH_AHEAD]), AT_ONCE);
}

/* `check` starts with the sign of the parity that it asks for. `begun` is all ones, but 0 in a lane
 * whose messages are to start from nothing. */
INLINE void update_recorded_check(check_state check, global signv *record, signv begun,
                                  global const uint *bits, uint degree, global storedv *posterior,
                                  global storedv *room, decode_job job) {
    const softv to_others = from_record(ROW(record, 0) & begun),
                to_least = from_record(ROW(record, 1) & begun);
    for (uint first = 0, row = 2; first < degree; first += FLAG_BITS, row += 2) {
        signv signs = ROW(record, row), is_least = ROW(record, row + 1);
        for (size_t i = first, end = min(first + FLAG_BITS, degree); i < end; i++) {
            fetch_posterior(posterior, bits + i);
            const softv q =
                soft_minus(ROW(posterior, bits[i]),
                           with_sign(is_least < (signv)0 ? to_least : to_others, signs));
            ROW(room, i) = q;
            check_take(&check, room, job.widest, i, q);
            signs <<= 1;
            is_least <<= 1;
        }
    }
    check_turn(&check, room, degree, job);
    ROW(record, 0) = sign_of(check.to_others);
    ROW(record, 1) = sign_of(check.to_least);
    for (uint first = 0, row = 2; first < degree; first += FLAG_BITS, row += 2) {
        const uint end = min(first + FLAG_BITS, degree);
        signv signs = (signv)0, is_least = (signv)0;
        for (size_t i = first; i < end; i++) {
            const softv q = ROW(room, i);
            ROW(posterior, bits[i]) = soft_plus(q, check_give(&check, room, job.widest, i, q));
            signs = push_sign(signs, check.sign ^ sign_of(q));
            is_least = push_sign(is_least, gets_second(&check, q));
        }
        ROW(record, row) = signs << (first + FLAG_BITS - end);
        ROW(record, row + 1) = is_least << (first + FLAG_BITS - end);
    }
}
