/* Finds faults that explain a shot, by Relay-BP (Müller et al., 2025) in layered order. It is
 * min-sum with a memory: before each iteration, a fault's prior gives way to the bias
 *
 *     prior + strength x (its last posterior - prior)
 *
 * A leg ends at a solution, or after so many iterations. The next keeps the posteriors, drops the
 * messages, and has a new strength for each fault. The lightest of the first few solutions wins.
 *
 * Each lane has a shot of its own, and takes the next when it is done. An answer is a row of bits:
 * the observables, and if it is long enough, the faults. */
/* Interface 1 */

#define LARGEST_SIZE (256 * RELAY_UNIT)

/* Strengths have 16 bits, in lanes of any size, so that all shapes have the same. */
#if FLAG_BITS == 16
typedef short lane_whole;
#define low_half(x) (x)
#define high_half(a, b) narrow(broaden(a) * broaden(b) >> 16)
#else
typedef int lane_whole;
#define low_half(x) ((x) << 16 >> 16)
#define high_half(a, b) ((a) * (b) >> 16)
#endif
#define WHOLE_LANE(vector, lane) LANE_OF(lane_whole, vector, lane)

typedef struct {
    global storedv *posterior, *bias, *fired, *room;
    global signv *records;
    global relay_lane *lanes;
    global uint *trials; /* an answer for each lane */
    global const float *priors;
    global const uint *first_fault, *fault_of, *first_target, *target;
} decoder;

/* What the lanes are at. The first three are masks. */
typedef struct {
    signv idle, fresh, begun; /* no shot; no iteration yet; past the first of a leg */
    signv centre, range, salt;
} legs;

INLINE softv remembered(softv gap, signv strength) {
#if SOFT_BITS == 32
    return gap * to_floatv(strength) * 0x1p-14f;
#else
    const softv doubled = soft_plus(gap, gap);
    return high_half(soft_plus(doubled, doubled), strength);
#endif
}

/* A product of two odd numbers, the fault's and the leg's, is a random one. */
INLINE void remember(decoder own, decode_job job, legs now, global const int *salts) {
    for (size_t fault = 0; fault < job.bits; fault++) {
        const softv prior = (softv)(soft)own.priors[fault],
                    last = now.fresh ? prior : ROW(own.posterior, fault);
        const signv draw = low_half(now.salt * (signv)(lane_whole)salts[fault]),
                    strength = now.centre + high_half(now.range, draw);
        const softv bias = soft_plus(prior, remembered(soft_minus(last, prior), strength));
        ROW(own.posterior, fault) =
            now.begun ? soft_plus(bias, soft_minus(last, ROW(own.bias, fault))) : bias;
        ROW(own.bias, fault) = bias;
    }
}

INLINE void update_checks(decoder own, decode_job job, signv begun) {
    global signv *record = own.records;
    for (uint detector = 0; detector < job.checks; detector++) {
        const uint first = own.first_fault[detector],
                   degree = own.first_fault[detector + 1] - first;
        check_state check = check_begin((softv)LARGEST_SIZE);
        check.sign = sign_of(ROW(own.fired, detector));
        update_recorded_check(check, record, begun, own.fault_of + first, degree, own.posterior,
                              own.room, job);
        record = &ROW(record, RECORD_ROWS(degree));
    }
}

/* Negative in the lanes that have `failed`, or whose decisions do not explain some detector. */
INLINE signv unexplained(decoder own, decode_job job, signv failed) {
    for (uint detector = 0; detector < job.checks && some_negative(~failed); detector++) {
        signv parity = sign_of(ROW(own.fired, detector));
        for (size_t edge = own.first_fault[detector]; edge < own.first_fault[detector + 1]; edge++)
            parity ^= sign_of(ROW(own.posterior, own.fault_of[edge]));
        failed |= parity;
    }
    return failed;
}

INLINE void flip(global uint *row, uint bit) {
    row[bit / 32] ^= 1u << bit % 32;
}

INLINE void add_to_trial(decoder own, decode_job job, relay_job relay, int lane, uint fault) {
    global uint *trial = own.trials + (size_t)lane * job.answer_pitch;
    own.lanes[lane].weight += own.priors[fault];
    for (uint i = own.first_target[fault]; i < own.first_target[fault + 1]; i++)
        if (own.target[i] >= job.checks)
            flip(trial, own.target[i] - job.checks);
    if (job.answer_bits > relay.observables)
        flip(trial, relay.observables + fault);
}

/* Makes trials of the decisions, in the lanes that are `wanted`. Few faults are present. */
INLINE void read_decisions(decoder own, decode_job job, relay_job relay, signv wanted) {
    for (uint fault = 0; fault < job.bits; fault++) {
        signv present = sign_of(ROW(own.posterior, fault)) & wanted;
        if (some_negative(present))
            for (int lane = 0; lane < SOFT_WIDTH; lane++)
                if (WHOLE_LANE(present, lane) < 0)
                    add_to_trial(own, job, relay, lane, fault);
    }
}

/* Makes the lane's trial its shot's answer if it is the best so far, and clears it. */
INLINE void judge_trial(decoder own, decode_job job, int lane, global uint *answers) {
    global relay_lane *state = &own.lanes[lane];
    global uint *trial = own.trials + (size_t)lane * job.answer_pitch;
    const bool is_best = state->solutions == 0 || state->weight < state->lightest;
    for (uint i = 0; i < job.answer_pitch; i++) {
        if (is_best)
            answers[(size_t)(state->at.frame - 1) * job.answer_pitch + i] = trial[i];
        trial[i] = 0;
    }
    state->lightest = is_best ? state->weight : state->lightest;
    state->weight = 0;
}

INLINE void start_shot(decoder own, decode_job job, int lane, global const uint *shots) {
    global relay_lane *state = &own.lanes[lane];
    global const uint *shot = shots + (size_t)(state->at.frame - 1) * job.pitch;
    state->leg = state->age = state->solutions = 0;
    for (uint detector = 0; detector < job.checks; detector++)
        CELL(own.fired, detector, lane) = -(int)(shot[detector / 32] >> detector % 32 & 1);
}

INLINE void note_leg(legs *now, int lane, global const relay_lane *state, relay_job relay) {
    const uintv salt = random_bits((uintv)relay.key, (uintv)state->leg);
    WHOLE_LANE(now->idle, lane) = -(state->at.frame == 0);
    WHOLE_LANE(now->fresh, lane) = -(state->at.frame == 0 || state->at.iteration == 0);
    WHOLE_LANE(now->begun, lane) = -(state->age > 0);
    WHOLE_LANE(now->centre, lane) = state->leg ? relay.centre : relay.first_strength;
    WHOLE_LANE(now->range, lane) = state->leg ? relay.range : 0;
    WHOLE_LANE(now->salt, lane) = (int)LANE_OF(uint, salt, 0) >> 16 | 1;
}

/* Counts the iteration, and returns whether it was the last of its leg. */
INLINE bool leg_runs_out(global relay_lane *state, decode_job job, relay_job relay) {
    state->at.iteration++;
    return ++state->age >= (state->leg ? relay.iterations : job.max_iterations);
}

/* Returns whether the shot is done. */
INLINE bool end_leg(global relay_lane *state, relay_job relay, bool solved) {
    state->age = 0;
    state->solutions += solved;
    return state->leg++ == relay.legs || state->solutions == relay.solutions ||
           (solved && state->at.iteration <= relay.quick);
}

KERNEL relay_decode(decode_job job, relay_job relay, uint turns, global const uint *first_fault,
                    global const uint *fault_of, global const uint *first_target,
                    global const uint *target, global const float *priors, global const int *salts,
                    global storedv *memory, global signv *records, global relay_lane *states,
                    global uint *trials, global const uint *shots, global uint *answers,
                    global float *posteriors, global decode_counts *counts,
                    global frame_outcome *outcomes) {
    global storedv *start = own_memory(memory, job);
    const size_t first_lane = get_global_id(0) * SOFT_WIDTH;
    const decoder own = {start,
                         &ROW(start, job.bits),
                         &ROW(start, 2 * job.bits),
                         &ROW(start, 2 * job.bits + job.checks),
                         records + get_group_id(0) * GROUP * relay.record_rows + get_local_id(0),
                         states + first_lane,
                         trials + first_lane * job.answer_pitch,
                         priors,
                         first_fault,
                         fault_of,
                         first_target,
                         target};
    for (uint turn = 0; turn < turns; turn++) {
        legs now;
        ulong busy = 0, ended = 0;
        for (int lane = 0; lane < SOFT_WIDTH; lane++) {
            if (!own.lanes[lane].at.frame && take_frame(&own.lanes[lane].at, counts, job))
                start_shot(own, job, lane, shots);
            note_leg(&now, lane, &own.lanes[lane], relay);
            busy |= (ulong)(own.lanes[lane].at.frame != 0) << lane;
        }
        if (!busy)
            break;
        remember(own, job, now, salts);
        update_checks(own, job, now.begun);

        /* A shot that is given up has its last decisions for an answer. */
        signv failing = unexplained(own, job, now.idle), wanted = ~failing;
        EACH_LANE(busy) {
            global relay_lane *state = &own.lanes[lane];
            const bool ran_out = leg_runs_out(state, job, relay);
            ended |= (ulong)(ran_out || WHOLE_LANE(failing, lane) >= 0) << lane;
            if (ran_out && state->leg == relay.legs && state->solutions == 0)
                WHOLE_LANE(wanted, lane) = -1;
        }
        if (some_negative(wanted))
            read_decisions(own, job, relay, wanted);
        EACH_LANE(ended) {
            global relay_lane *state = &own.lanes[lane];
            if (WHOLE_LANE(wanted, lane) < 0)
                judge_trial(own, job, lane, answers);
            if (!end_leg(state, relay, WHOLE_LANE(failing, lane) >= 0))
                continue;
            for (size_t fault = 0; relay.gives_posteriors && fault < job.bits; fault++)
                posteriors[(size_t)(state->at.frame - 1) * job.bits + fault] =
                    CELL(own.posterior, fault, lane);
            finish_frame(&state->at, counts, outcomes, state->solutions > 0);
        }
    }
}
