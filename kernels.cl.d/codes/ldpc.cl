/* LDPC decoding. Each lane decodes a frame of its own, and takes the next when its syndrome is
 * zero.
 *
 * With q = posterior - old message on each edge of a check, the new message has the sign of the
 * product of the other q, and the size
 *
 *     sum-product   -ln e, where e_j = exp(-|q_j|) combine as (a + b) / (1 + a b)
 *     min-sum       scale x the least other |q|
 *
 * The e are combined as fractions, forward and then back, so there is no tanh to saturate and one
 * division an edge. LAYERED order puts each check's messages into the posteriors at once; a flood
 * gathers them for the next iteration. A work-group's memory is [row][lane], with the
 * rows below.
 *
 * In a frame that fails, messages can grow without end. So they have a ceiling, far above the sum
 * of all the frame's finite LLRs: no answer depends on it, and min-sum has no scale of its own. */
/* Interface 2 */

#define CERTAIN 1e37f /* an infinite LLR; no sum of messages comes near it */
#define DEEP 60.0f    /* above this size, the e are too small to be combined */
#define ROW(array, index) (array)[(size_t)(index)*GROUP]
#define CELL(array, index, lane) ((global float *)&ROW(array, index))[lane]

typedef struct {
    global floatv *posterior, *channel, *next, *messages;
    global floatv *cavity, *numerator, *denominator; /* of one check */
    global floatv *ceiling;
    global intv *frame, *iteration; /* frame + 1, or 0 for an idle lane */
} decoder;

INLINE decoder decoder_at(global float *memory, ldpc_job job) {
    const size_t rows = (LAYERED ? 1 : 3) * job.bits + job.edges + 3 * job.widest + 3;
    decoder own;
    own.posterior = (global floatv *)memory + get_group_id(0) * GROUP * rows + get_local_id(0);
    own.channel = &ROW(own.posterior, LAYERED ? 0 : job.bits);
    own.next = &ROW(own.channel, LAYERED ? 0 : job.bits);
    own.messages = &ROW(own.next, job.bits);
    own.cavity = &ROW(own.messages, job.edges);
    own.numerator = &ROW(own.cavity, job.widest);
    own.denominator = &ROW(own.numerator, job.widest);
    own.ceiling = &ROW(own.denominator, job.widest);
    own.frame = (global intv *)&ROW(own.ceiling, 1);
    own.iteration = &ROW(own.frame, 1);
    return own;
}

INLINE floatv with_sign(floatv size, intv sign) {
    return as_floatv(as_intv(size) ^ (sign & INT_MIN));
}

/* The two least sizes of a check's q. */
typedef struct {
    floatv least, second;
} weakest;

INLINE floatv least_other(weakest sizes, floatv q) {
    return fabs(q) == sizes.least ? sizes.second : sizes.least;
}

/* Large sizes combine as -ln of the sum of the other e, which is taken in units of its largest
 * term. This mends the messages whose size that makes DEEP. */
INLINE void mend_deep(decoder own, global const uint *bits, uint first, uint degree, weakest sizes,
                      intv sign) {
    floatv all = 0, without_least = 0;
    maskv met = NONE;
    for (uint i = 0; i < degree; i++) {
        const floatv size = fabs(ROW(own.cavity, i));
        const maskv is_least = (size == sizes.least) & !met;
        all += quick_exp(sizes.least - size);
        without_least += is_least ? (floatv)0 : quick_exp(sizes.second - size);
        met |= is_least;
    }
    for (uint i = 0; i < degree; i++) {
        const floatv q = ROW(own.cavity, i), bound = least_other(sizes, q),
                     old = ROW(own.messages, first + i);
        const floatv sum =
            fabs(q) == sizes.least ? without_least : all - quick_exp(sizes.least - fabs(q));
        const floatv message =
            bound > DEEP ? with_sign(bound - quick_log(larger(sum, 1)), sign ^ as_intv(q)) : old;
        ROW(own.messages, first + i) = message;
        ROW(own.next, bits[i]) += message - old;
    }
}

INLINE void update_check(decoder own, global const uint *bits, uint first, uint degree, maskv fresh,
                         float scale) {
    weakest sizes = {*own.ceiling, *own.ceiling};
    floatv a = 0, b = 1; /* a fraction */
    intv sign = 0;
    for (uint i = 0; i < degree; i++) {
        const floatv q =
            ROW(own.posterior, bits[i]) - (fresh ? (floatv)0 : ROW(own.messages, first + i));
        ROW(own.cavity, i) = q;
        sign ^= as_intv(q);
        sizes.second = smaller(sizes.second, larger(sizes.least, fabs(q)));
        sizes.least = smaller(sizes.least, fabs(q));
        if (!MIN_SUM) {
            const floatv e = quick_exp(-fabs(q)), sum = a + e * b;
            ROW(own.messages, first + i) = e;
            ROW(own.numerator, i) = a;
            ROW(own.denominator, i) = b;
            b += e * a;
            a = sum;
            if (i % 32 == 31) { /* a fraction's terms can double on each edge */
                a /= b;
                b = 1;
            }
        }
    }
    a = 0;
    b = 1;
    for (uint i = degree; i-- > 0;) {
        const floatv q = ROW(own.cavity, i);
        floatv size = least_other(sizes, q);
        if (MIN_SUM) {
            size *= scale;
        } else {
            const floatv above = ROW(own.numerator, i) * b + ROW(own.denominator, i) * a;
            const floatv below = ROW(own.denominator, i) * b + ROW(own.numerator, i) * a;
            const floatv e = ROW(own.messages, first + i), sum = a + e * b;
            /* The bounds keep rounding from making something of a q of 0. */
            size = smaller(size, larger(-quick_log(larger(above / below, FLT_MIN)), 0));
            b += e * a;
            a = sum;
            if (i % 32 == 31) {
                a /= b;
                b = 1;
            }
        }
        const floatv message = with_sign(size, sign ^ as_intv(q));
        ROW(own.messages, first + i) = message;
        ROW(own.next, bits[i]) = (LAYERED ? q : ROW(own.next, bits[i])) + message;
    }
    if (!MIN_SUM && some(sizes.second > DEEP))
        mend_deep(own, bits, first, degree, sizes, sign);
}

/* The lanes in which some check fails, or some bit is undecided. */
INLINE maskv unsatisfied(decoder own, ldpc_job job, global const uint *first_bit,
                         global const uint *bit_of) {
    intv failed = 0;
    for (uint check = 0; check < job.checks && some(failed >= 0); check++) {
        intv parity = 0;
        for (uint edge = first_bit[check]; edge < first_bit[check + 1]; edge++)
            parity ^= as_intv(ROW(own.posterior, bit_of[edge]));
        failed |= parity;
    }
    for (uint bit = 0; bit < job.bits && some(failed >= 0); bit++)
        failed = ROW(own.posterior, bit) == 0 ? (intv)-1 : failed;
    return failed < 0;
}

/* The LLRs of the zero codeword after BPSK and Gaussian noise, by Box and Muller. Vectors here
 * run along the frame. */
INLINE floatv received(ldpc_job job, uint frame, uint first) {
    const uintv key = random_bits(job.key, job.first_frame + frame),
                item = 2 * (first + as_uintv(LANE));
    const floatv radius = sqrt(-2 * quick_log(random_uniform(key, item)));
    const floatv x = (random_uniform(key, item + 1) - 0.5f) * M_PI_F, z = x * x;
    const floatv sine =
        x * (1 - z / 6 * (1 - z / 20 * (1 - z / 42 * (1 - z / 72 * (1 - z / 110)))));
    return 2 * job.beta / (job.sigma * job.sigma) * (1 + job.sigma * radius * sine);
}

INLINE void load_frame(decoder own, ldpc_job job, int lane, uint frame, global const float *llr) {
    const float headroom = 1024, some_evidence = 1e3f;
    float evidence = 0;
    for (uint first = 0; first < job.bits; first += WIDTH) {
        floatv values = job.sigma > 0 ? received(job, frame, first) : (floatv)0;
        for (uint bit = first; bit < min(first + WIDTH, job.bits); bit++) {
            float value = LANE_OF(float, values, bit - first);
            if (job.sigma == 0) {
                value = llr[(size_t)frame * job.bits + bit];
                evidence += isinf(value) ? 0 : fabs(value);
                value = clamp(value, -CERTAIN, CERTAIN);
            }
            CELL(own.posterior, bit, lane) = CELL(own.channel, bit, lane) =
                CELL(own.next, bit, lane) = value;
        }
    }
    if (job.sigma > 0) /* about the same, without adding up */
        evidence += 2 * job.beta * (1 + job.sigma) / (job.sigma * job.sigma) * (float)job.bits;
    CELL(own.ceiling, 0, lane) =
        headroom * (MIN_SUM && evidence > 0 ? evidence : evidence + some_evidence);
}

/* Returns how many bits are not decided as 0. */
INLINE uint unload_frame(decoder own, ldpc_job job, int lane, uint frame, global float *llr) {
    uint ones = 0;
    for (uint bit = 0; bit < job.bits; bit++) {
        ones += CELL(own.posterior, bit, lane) <= 0;
        if (job.sigma == 0)
            llr[(size_t)frame * job.bits + bit] = CELL(own.posterior, bit, lane);
    }
    CELL(own.ceiling, 0, lane) = 0; /* an idle lane sends nothing */
    return ones;
}

/* Runs `turns` iterations on each lane. Given LLRs are replaced by their posteriors. */
KERNEL ldpc_decode(ldpc_job job, uint turns, global const uint *first_bit,
                   global const uint *bit_of, global float *memory, global float *llr,
                   global ldpc_counts *counts, global ldpc_outcome *outcomes) {
    const decoder own = decoder_at(memory, job);
    intv frame = *own.frame, iteration = *own.iteration;
    for (uint turn = 0; turn < turns; turn++) {
        for (int lane = 0; lane < WIDTH; lane++) {
            if (LANE_OF(int, frame, lane) || atomic_add(&counts->failed, 0) >= job.error_limit ||
                atomic_add(&counts->handed_out, 0) >= job.frames)
                continue;
            const uint next = atomic_inc(&counts->handed_out);
            if (next >= job.frames)
                continue;
            load_frame(own, job, lane, next, llr);
            LANE_OF(int, frame, lane) = next + 1;
            LANE_OF(int, iteration, lane) = 0;
        }
        if (!some(frame != 0))
            break;

        for (uint check = 0; check < job.checks; check++)
            update_check(own, bit_of + first_bit[check], first_bit[check],
                         first_bit[check + 1] - first_bit[check], iteration == 0, job.scale);
        for (uint bit = 0; !LAYERED && bit < job.bits; bit++) {
            ROW(own.posterior, bit) = ROW(own.next, bit);
            ROW(own.next, bit) = ROW(own.channel, bit);
        }
        iteration += 1;

        maskv failing = unsatisfied(own, job, first_bit, bit_of);
        for (int lane = 0; lane < WIDTH; lane++) {
            const uint number = LANE_OF(int, frame, lane) - 1, done = LANE_OF(int, iteration, lane);
            if (!LANE_OF(int, frame, lane) ||
                (LANE_OF(int, failing, lane) && done < job.max_iterations))
                continue;
            const uint ones = unload_frame(own, job, lane, number, llr);
            outcomes[number] = (ldpc_outcome){
                done, ones, LANE_OF(int, failing, lane) ? FRAME_GAVE_UP : FRAME_CODEWORD};
            atomic_inc(&counts->finished);
            if (ones > 0)
                atomic_inc(&counts->failed);
            LANE_OF(int, frame, lane) = 0;
        }
    }
    *own.frame = frame;
    *own.iteration = iteration;
}
