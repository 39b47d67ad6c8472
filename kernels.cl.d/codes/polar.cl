/* Decodes a polar code by BP, a frame in each lane. Messages go left from the channel, stage by
 * stage, and right from the frozen bits. A lane stops when its decisions on u encode to those on x.
 *
 * The decoders of a list have their stages in other orders. That is the same as permuting the bits
 * of every place's number, so a lane tries one after another on the same graph. With a CRC it takes
 * the first word that passes; otherwise the one that is nearest to what was received.
 *
 * first_bit has the free places and then their CRC remainders; bit_of, each decoder's places. */
/* Interface 1 */

typedef struct {
    global floatv *left, *right; /* by level, from u to x; then by place */
    global intv *word;           /* the top bits: u, encoded */
    global floatv *best;         /* a frame's least distance so far */
    global intv *attempt, *age;  /* the decoder at hand, and its iterations */
    global lane_state *lanes;
} decoder;

#define LEFT(level, place) ROW(own.left, (level)*job.bits + (place))
#define RIGHT(level, place) ROW(own.right, (level)*job.bits + (place))
#define WHOLE(array, index, lane) ((global int *)&ROW(array, index))[lane]
#define STAGES job.checks
#define FREE_COUNT (job.answer_bits + job.crc_bits)
#define LARGE 1e30f /* a frozen bit; sums of all stay within a float */

INLINE decoder decoder_at(global floatv *memory, global lane_state *states, decode_job job) {
    decoder own;
    own.left = own_memory(memory, job);
    own.right = &LEFT(STAGES + 1, 0);
    own.word = (global intv *)&RIGHT(STAGES + 1, 0);
    own.attempt = &ROW(own.word, job.bits);
    own.age = &ROW(own.attempt, 1);
    own.best = (global floatv *)&ROW(own.age, 1);
    own.lanes = states + get_global_id(0) * WIDTH;
    return own;
}

/* The LLR of the XOR of two bits. */
INLINE floatv box_plus(floatv a, floatv b, decode_job job) {
    const floatv least = smaller(fabs(a), fabs(b)), most = larger(fabs(a), fabs(b));
    const floatv size =
        MIN_SUM ? least * job.scale - job.offset
                : least + quick_log((1 + quick_exp(-least - most)) / (1 + quick_exp(least - most)));
    return with_sign(smaller(larger(size, 0), least), as_intv(a) ^ as_intv(b));
}

/* The first of pair i of a stage; the other is 2^stage further on. */
INLINE uint upper_of(uint i, uint stage) {
    return (i >> stage << (stage + 1)) + (i & ((1 << stage) - 1));
}

/* A `fresh` lane takes the messages of its last attempt as 0. */
INLINE void sweep(decoder own, decode_job job, maskv fresh) {
    for (uint stage = 0; stage < STAGES; stage++)
        for (uint i = 0; i < job.bits / 2; i++) {
            const uint a = upper_of(i, stage), b = a + (1 << stage);
            const maskv unheard = stage + 1 < STAGES ? fresh : NONE;
            const floatv from_a = unheard ? 0 : LEFT(stage + 1, a),
                         from_b = unheard ? 0 : LEFT(stage + 1, b);
            const floatv to_a = RIGHT(stage, a), to_b = RIGHT(stage, b);
            RIGHT(stage + 1, a) = box_plus(to_a, from_b + to_b, job);
            RIGHT(stage + 1, b) = box_plus(to_a, from_a, job) + to_b;
        }
    for (uint stage = STAGES; stage-- > 0;)
        for (uint i = 0; i < job.bits / 2; i++) {
            const uint a = upper_of(i, stage), b = a + (1 << stage);
            const floatv from_a = LEFT(stage + 1, a), from_b = LEFT(stage + 1, b);
            LEFT(stage, a) = box_plus(from_a, from_b + RIGHT(stage, b), job);
            LEFT(stage, b) = box_plus(RIGHT(stage, a), from_a, job) + from_b;
        }
}

/* Negative where the decisions disagree, or one is missing. `distance` is the sum of the received
 * sizes that u's codeword goes against. */
INLINE intv judge(decoder own, decode_job job, floatv *distance) {
    intv failed = 0;
    for (uint place = 0; place < job.bits; place++) {
        const maskv frozen = RIGHT(0, place) > 0;
        ROW(own.word, place) = frozen ? 0 : as_intv(LEFT(0, place));
        failed |= frozen ? 0 : undecided(LEFT(0, place));
    }
    for (uint stage = 0; stage < STAGES; stage++)
        for (uint i = 0; i < job.bits / 2; i++)
            ROW(own.word, upper_of(i, stage)) ^= ROW(own.word, upper_of(i, stage) + (1 << stage));
    *distance = 0;
    for (uint place = 0; place < job.bits; place++) {
        const floatv received = LEFT(STAGES, place);
        failed |= ROW(own.word, place) ^ as_intv(received + RIGHT(STAGES, place));
        *distance += (ROW(own.word, place) ^ as_intv(received)) < 0 ? fabs(received) : 0;
    }
    return failed;
}

INLINE void start_attempt(decoder own, decode_job job, int lane, global const uint *free,
                          global const uint *places, global const float *llr) {
    for (uint bit = 0; bit < job.bits; bit++) {
        CELL(own.left, STAGES * job.bits + places[bit], lane) = clamp(llr[bit], -LARGE, LARGE);
        CELL(own.right, bit, lane) = LARGE;
    }
    for (uint i = 0; i < FREE_COUNT; i++)
        CELL(own.right, places[free[i]], lane) = 0;
}

INLINE bool passes_crc(decoder own, decode_job job, int lane, global const uint *free,
                       global const uint *places) {
    uint sum = 0;
    for (uint i = 0; job.crc_bits && i < FREE_COUNT; i++)
        sum ^= CELL(own.left, places[free[i]], lane) < 0 ? free[FREE_COUNT + i] : 0;
    return sum == 0;
}

KERNEL polar_decode(DECODER_ARGUMENTS) {
    const decoder own = decoder_at(memory, states, job);
    for (uint turn = 0; turn < turns; turn++) {
        bool busy = false;
        for (int lane = 0; lane < WIDTH; lane++) {
            global lane_state *state = &own.lanes[lane];
            if (!state->frame && take_frame(state, counts, job))
                WHOLE(own.attempt, 0, lane) = WHOLE(own.age, 0, lane) = 0;
            if (state->frame && WHOLE(own.age, 0, lane) == 0)
                start_attempt(own, job, lane, first_bit,
                              bit_of + WHOLE(own.attempt, 0, lane) * job.bits,
                              llr + (size_t)(state->frame - 1) * job.pitch);
            busy |= state->frame != 0;
        }
        if (!busy)
            break;

        floatv distance;
        sweep(own, job, *own.age == 0);
        intv failing = judge(own, job, &distance);
        for (int lane = 0; lane < WIDTH; lane++) {
            global lane_state *state = &own.lanes[lane];
            if (!state->frame)
                continue;
            state->iteration++;
            const bool settled = LANE_OF(int, failing, lane) >= 0;
            if ((uint)++WHOLE(own.age, 0, lane) < job.max_iterations && !settled)
                continue;
            const uint attempt = WHOLE(own.attempt, 0, lane)++;
            global const uint *places = bit_of + attempt * job.bits;
            const bool good = settled && LANE_OF(float, distance, lane) < LARGE &&
                              passes_crc(own, job, lane, first_bit, places),
                       sure = good && job.crc_bits;
            global frame_outcome *outcome = &outcomes[state->frame - 1];
            WHOLE(own.age, 0, lane) = 0;
            if (attempt == 0 || sure || LANE_OF(float, distance, lane) < CELL(own.best, 0, lane)) {
                CELL(own.best, 0, lane) = LANE_OF(float, distance, lane);
                outcome->errors = !good; /* until the frame is finished */
                for (uint i = 0; i < job.answer_bits; i++)
                    answers[(size_t)(state->frame - 1) * job.answer_pitch + i] =
                        CELL(own.left, places[first_bit[i]], lane);
            } else if (good && LANE_OF(float, distance, lane) == CELL(own.best, 0, lane)) {
                outcome->errors = 0;
            }
            if (sure || attempt + 1 == job.list)
                finish_frame(state, counts, outcomes, outcome->errors == 0);
        }
    }
}
