/* Decodes any parity-check code. On each edge of a check,
 *
 *     q = posterior - old message,     posterior = q + the rule's message from the other q
 *
 * LAYERED order puts each check's messages into the posteriors at once; a flood gathers them for
 * the next iteration. Each lane has a frame of its own, and takes the next when its syndrome is
 * zero. Its rows of memory are the posteriors, for a flood the channel's LLRs and the next
 * posteriors, a message for each edge, the rule's room, and the ceiling. */
/* Interface 6 */
#include "frames.cl"

#include CHECK_FILE /* sum_product.cl or min_sum.cl */

/* The bits that go in or out for one lane after another, while they are in the cache. */
#define CHUNK 64

typedef struct {
    global storedv *posterior, *channel, *next, *messages, *room, *ceiling;
    global lane_state *lanes;
} decoder;

INLINE decoder decoder_at(global storedv *memory, global lane_state *states, decode_job job) {
    decoder own;
    own.posterior = own_memory(memory, job);
    own.channel = &ROW(own.posterior, LAYERED ? 0 : job.bits);
    own.next = &ROW(own.channel, LAYERED ? 0 : job.bits);
    own.messages = &ROW(own.next, job.bits);
    own.room = &ROW(own.messages, job.edges);
    own.ceiling = &ROW(own.room, 4 * job.widest);
    own.lanes = states + get_global_id(0) * SOFT_WIDTH;
    return own;
}

/* The host says whether the posteriors are FAR_AWAY: too many for the nearest caches. */
INLINE void fetch_early(decoder own, global const uint *bit) {
    if (FAR_AWAY)
        prefetch_line(&ROW(own.posterior, bit[FETCH_AHEAD]), AT_ONCE);
}

/* `begun` is 0 in a lane whose messages are still those of its last frame. */
INLINE void update_check(decoder own, decode_job job, global const uint *bits, uint first,
                         uint degree, softv begun) {
    check_state check = check_begin(*own.ceiling);
    for (size_t i = 0; i < degree; i++) {
        fetch_early(own, bits + i);
        if (FAR_AWAY)
            prefetch_line(&ROW(own.messages, first + i + 2 * FETCH_AHEAD), AT_ONCE);
        const softv q = soft_minus(ROW(own.posterior, bits[i]),
                                   begun != (softv)0 ? ROW(own.messages, first + i) : (softv)0);
        ROW(own.room, i) = q;
        check_take(&check, own.room, job.widest, i, q);
    }
    check_turn(&check, own.room, degree, job);
    for (size_t i = degree; i-- > 0;) {
        const softv q = ROW(own.room, i), message = check_give(&check, own.room, job.widest, i, q);
        softv posterior = LAYERED ? q : ROW(own.next, bits[i]);
        ROW(own.messages, first + i) = add_message(&posterior, message);
        ROW(own.next, bits[i]) = posterior;
    }
}

/* Negative in the lanes in which some check fails, or some bit is undecided. It starts from those
 * that are `failed` already, and stops once all are. */
INLINE signv unsatisfied(decoder own, decode_job job, global const uint *first_bit,
                         global const uint *bit_of, signv failed) {
    for (uint check = 0; check < job.checks; check++) {
        signv parity = (signv)0;
        for (uint edge = first_bit[check]; edge < first_bit[check + 1]; edge++) {
            fetch_early(own, bit_of + edge);
            parity ^= sign_of(ROW(own.posterior, bit_of[edge]));
        }
        failed |= parity;
        if ((SOFT_WIDTH == 1 || check % 4 == 3) && !some_negative(~failed))
            return failed;
    }
    for (uint bit = 0; bit < job.bits; bit++)
        failed |= undecided(ROW(own.posterior, bit));
    return failed;
}

INLINE void load_frames(decoder own, decode_job job, ulong fresh, global const soft *llr) {
    EACH_LANE(fresh)
    CELL(own.ceiling, 0, lane) = ceiling_for(
        evidence_of(llr + (size_t)(own.lanes[lane].frame - 1) * job.pitch, 0, job.pitch, WIDTH));
    for (uint first = 0; fresh && first < job.bits; first += CHUNK) {
        const uint end = min(first + CHUNK, job.bits);
        EACH_LANE(fresh) {
            global const soft *from = llr + (size_t)(own.lanes[lane].frame - 1) * job.pitch;
#pragma unroll 8
            for (size_t bit = first; bit < end; bit++) {
                const soft value = CELL(own.posterior, bit, lane) = from[bit];
                if (!LAYERED)
                    CELL(own.channel, bit, lane) = CELL(own.next, bit, lane) = value;
            }
        }
    }
}

INLINE void unload_frames(decoder own, decode_job job, ulong done, global soft *answers) {
    for (uint first = 0; done && first < job.answer_bits; first += CHUNK) {
        const uint end = min(first + CHUNK, job.answer_bits);
        EACH_LANE(done) {
            global soft *to = answers + (size_t)(own.lanes[lane].frame - 1) * job.answer_pitch;
#pragma unroll 8
            for (size_t bit = first; bit < end; bit++)
                to[bit] = CELL(own.posterior, bit, lane);
        }
    }
}

KERNEL ldpc_decode(DECODER_ARGUMENTS) {
    const decoder own = decoder_at(memory, states, job);
    for (uint turn = 0; turn < turns; turn++) {
        ulong fresh = 0, busy = 0, done = 0;
        softv begun, idle;
        for (int lane = 0; lane < SOFT_WIDTH; lane++) {
            SOFT_LANE(begun, lane) = own.lanes[lane].frame != 0;
            fresh |= (ulong)(!own.lanes[lane].frame && take_frame(&own.lanes[lane], counts, job))
                     << lane;
            busy |= (ulong)(own.lanes[lane].frame != 0) << lane;
            SOFT_LANE(idle, lane) = own.lanes[lane].frame ? 0 : -1;
        }
        if (!busy)
            break;
        load_frames(own, job, fresh, llr);

        for (uint check = 0; check < job.checks; check++)
            update_check(own, job, bit_of + first_bit[check], first_bit[check],
                         first_bit[check + 1] - first_bit[check], begun);
        for (uint bit = 0; !LAYERED && bit < job.bits; bit++) {
            ROW(own.posterior, bit) = ROW(own.next, bit);
            ROW(own.next, bit) = ROW(own.channel, bit);
        }

        signv failing = unsatisfied(own, job, first_bit, bit_of, sign_of(idle));
        EACH_LANE(busy)
        done |= (ulong)(++own.lanes[lane].iteration >= job.max_iterations ||
                        !IS_NEGATIVE(failing, lane))
                << lane;
        unload_frames(own, job, done, answers);
        EACH_LANE(done) {
            finish_frame(&own.lanes[lane], counts, outcomes, !IS_NEGATIVE(failing, lane));
            CELL(own.ceiling, 0, lane) = 0; /* an idle lane sends nothing */
        }
    }
}
