/* Decoders of frames and of syndromes, on errors that any decoder must correct. */
#include "conformance/checks.h"

/* Each word of the (7, 4) Hamming code, with one bit faintly wrong: all others are far less likely.
 */
void check_on_hamming_code(const subject *one) {
    static const uint32_t checks[] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2},
                          bits[] = {0, 2, 4, 6, 1, 2, 5, 6, 3, 4, 5, 6};
    settle_model *model = model_new(MODEL_CODE, NULL);
    code_model *code = &model->code;
    int32_t sent[16 * 7][7];
    *code = (code_model){7, 3, .llr = pool_array(&model->memory, float, COUNT_OF(sent) * 7)};
    assert_true(code_from_ones(code, &model->memory, checks, bits, COUNT_OF(bits), NULL));
    for (uint32_t word = 0; word < 1U << 7; word++) {
        uint32_t syndrome = 0;
        for (size_t edge = 0; edge < COUNT_OF(bits); edge++)
            syndrome ^= (word >> bits[edge] & 1) << checks[edge];
        for (size_t wrong = 0; syndrome == 0 && wrong < 7; wrong++, code->frames++)
            for (size_t bit = 0; bit < 7; bit++) {
                sent[code->frames][bit] = (int32_t)(word >> bit & 1);
                code->llr[code->frames * 7 + bit] =
                    (word >> bit & 1 ? -1.0F : 1.0F) * (bit == wrong ? -0.5F : 4);
            }
    }
    for (inference_task task = TASK_MAR; task <= TASK_MAP; task++) {
        if (!does_task(one, task))
            continue;
        settle_result *result = answer_of(one, model, task == TASK_MAP ? "task=map" : "task=mar");
        assert_memory_equal(result_data(result, "labels"), sent, sizeof sent);
        result_free(result);
    }
    settle_model_free(model);
}

/* Two array codes side by side. Bit (i, j) of one is in the checks (r, j + r i mod 5) for r < 3, so
 * it has three, and shares at most one with any other bit. A single error then fails all three of
 * its checks and one at most of another bit's: one round of votes finds it. Each frame or shot has
 * one in each code, but never in the bit KNOWN. */
enum { SIDE = 5, BITS = SIDE * SIDE, CHECKS = 3 * SIDE, KNOWN = BITS - 1, FRAMES = KNOWN };

static bool has_bit(uint32_t check, uint32_t bit) {
    const uint32_t r = check % CHECKS / SIDE, i = bit % BITS / SIDE;
    return check / CHECKS == bit / BITS && (bit + r * i) % SIDE == check % SIDE;
}

static bool is_wrong(uint32_t frame, uint32_t bit) {
    return bit == frame || bit == 2 * BITS - 1 - frame;
}

/* Some of those bits and checks, in some order. */
typedef struct {
    uint32_t bits, checks;
    uint32_t bit[2 * BITS], check[2 * CHECKS];
    bool swaps_states; /* of the bits of a codeword: each check has one bit of each i */
} code_part;

static code_part codes_from(uint32_t first, uint32_t count) {
    code_part out = {.bits = count * BITS, .checks = count * CHECKS};
    for (uint32_t i = 0; i < out.bits; i++)
        out.bit[i] = first * BITS + i;
    for (uint32_t i = 0; i < out.checks; i++)
        out.check[i] = first * CHECKS + i;
    return out;
}

static bool is_swapped(const code_part *part, uint32_t place) {
    return part->swaps_states && part->bit[place] % BITS < 2 * SIDE;
}

/* ln p(0) / p(1), without the errors. */
static float lean_of(const code_part *part, uint32_t place) {
    const uint32_t bit = part->bit[place];
    return (is_swapped(part, place) ? -1.0F : 1.0F) *
           (bit == KNOWN ? INFINITY : 3 + random_uniform(1, bit));
}

static settle_array matrix_of(const code_part *part, float *room) {
    for (uint32_t i = 0; i < part->checks * part->bits; i++)
        room[i] = has_bit(part->check[i / part->bits], part->bit[i % part->bits]);
    return (settle_array){"file", SETTLE_FLOAT32, 2, {part->checks, part->bits}, room};
}

/* The posteriors after one iteration, by frame and by bit of the whole. */
typedef struct {
    float llr[FRAMES][2 * BITS];
} posteriors;

/* Fails unless the errors are corrected. It fills in the posteriors of its bits, if it has any. */
typedef void (*decoding)(const subject *one, const code_part *part, posteriors *out);

static void decode_frames(const subject *one, const code_part *part, posteriors *out) {
    float matrix[4 * CHECKS * BITS], received[FRAMES * 2 * BITS];
    const uint32_t bits = part->bits;
    for (uint32_t i = 0; i < FRAMES * bits; i++)
        received[i] =
            lean_of(part, i % bits) * (is_wrong(i / bits, part->bit[i % bits]) ? -0.25F : 1);
    settle_model *model = model_of(
        "ldpc", NULL,
        (settle_array[]){
            matrix_of(part, matrix), {"llr", SETTLE_FLOAT32, 2, {FRAMES, bits}, received}, {0}});
    for (inference_task task = TASK_MAR; task <= TASK_MAP; task++) {
        if (!does_task(one, task))
            continue;
        settle_result *result = answer_to(one, model, task);
        const int32_t *labels = result_data(result, "labels");
        assert_near(number_of(result, "undecoded"), 0, 0, one->name);
        for (uint32_t i = 0; i < FRAMES * bits; i++)
            assert_near(labels[i], is_swapped(part, i % bits), 0, one->name);
        result_free(result);
    }
    if (does_task(one, TASK_MAR)) {
        settle_result *result = answer_of(one, model, "task=mar,max_iterations=1");
        const float *llr = result_data(result, "llr");
        for (uint32_t i = 0; i < FRAMES * bits; i++)
            out->llr[i / bits][part->bit[i % bits]] = is_swapped(part, i % bits) ? -llr[i] : llr[i];
        result_free(result);
    }
    settle_model_free(model);
}

static void decode_shots(const subject *one, const code_part *part, posteriors *out) {
    (void)out;
    float matrix[4 * CHECKS * BITS], priors[2 * BITS], detections[FRAMES * 2 * CHECKS] = {0};
    const uint32_t faults = part->bits, detectors = part->checks;
    for (uint32_t place = 0; place < faults; place++)
        priors[place] = 1 / (1 + expf(lean_of(part, place)));
    for (uint32_t i = 0; i < FRAMES * detectors; i++)
        for (const uint32_t *bit = part->bit; bit < part->bit + faults; bit++)
            if (is_wrong(i / detectors, *bit) && has_bit(part->check[i % detectors], *bit))
                detections[i]++;
    settle_model *model = model_of(
        "syndrome", NULL,
        (settle_array[]){matrix_of(part, matrix),
                         {"priors", SETTLE_FLOAT32, 1, {faults}, priors},
                         {"detections", SETTLE_FLOAT32, 2, {FRAMES, detectors}, detections},
                         {0}});
    settle_result *result = answer_of(one, model, "seed=1");
    const uint8_t *found = result_data(result, "predictions");
    assert_near(number_of(result, "undecoded"), 0, 0, one->name);
    for (uint32_t i = 0; i < FRAMES * faults; i++)
        assert_near(found[i],
                    is_wrong(i / faults, part->bit[i % faults]) != is_swapped(part, i % faults), 0,
                    one->name);
    result_free(result);
    settle_model_free(model);
}

/* Sum-product passes through tanh, where a float's step near an LLR of 8 is 1e-4 of a nat. */
static void compare(const subject *one, decoding decode, const posteriors *whole,
                    const code_part *parts, size_t count) {
    posteriors joined = {0};
    for (size_t i = 0; i < count; i++)
        decode(one, &parts[i], &joined);
    for (uint32_t frame = 0; frame < FRAMES; frame++)
        for (uint32_t bit = 0; bit < 2 * BITS; bit++)
            if (bit != KNOWN)
                assert_near(joined.llr[frame][bit], whole->llr[frame][bit], 1e-3, one->name);
}

static void check_properties(const subject *one, decoding decode) {
    const code_part both = codes_from(0, 2);
    posteriors whole = {0};
    decode(one, &both, &whole);

    code_part renumbered = both;
    renumbered.swaps_states = true;
    shuffle(renumbered.bit, renumbered.bits, 1);
    compare(one, decode, &whole, &renumbered, 1);
    shuffle(renumbered.check, renumbered.checks, 2); /* which is also the order of a schedule */
    decode(one, &renumbered, &(posteriors){0});

    code_part shortened = both;
    shortened.bit[KNOWN] = shortened.bit[--shortened.bits];
    compare(one, decode, &whole, &shortened, 1);

    compare(one, decode, &whole, (code_part[]){codes_from(0, 1), codes_from(1, 1)}, 2);
}

void check_properties_of_frames(const subject *one) {
    check_properties(one, decode_frames);
}

void check_properties_of_shots(const subject *one) {
    check_properties(one, decode_shots);
}
