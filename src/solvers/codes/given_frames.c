#include "solvers/codes/given_frames.h"

#include "base/numbers.h"

static void send_block(receiver *input, const float *llr, size_t frames) {
    const size_t width = input->layout.pitch;
    for (size_t first = 0; first < frames; first += input->chunk) {
        const size_t count = size_min(input->chunk, frames - first);
        buffer_write(input->target->work, input->sent, llr + first * width,
                     count * width * sizeof *llr);
        receiver_run(input, first, count);
    }
}

static void widen(const decoder *from, const void *soft, float *out) {
    const size_t count = from->job.answer_bits;
    const float step = 1 / from->unit;
    if (from->soft_bytes == 4)
        memcpy(out, soft, count * sizeof *out);
    for (size_t i = 0; from->soft_bytes == 2 && i < count; i++)
        out[i] = step * (float)((const int16_t *)soft)[i];
    for (size_t i = 0; from->soft_bytes == 1 && i < count; i++)
        out[i] = step * (float)((const int8_t *)soft)[i];
}

typedef struct {
    float *llr;
    int32_t *decoded;
    double iterations, codewords;
} findings;

/* A frame that was not reached keeps LLRs of 0. */
static bool take_block(decoder *from, size_t first, findings *found, settle_error *error) {
    const decode_job *job = &from->job;
    const size_t row = (size_t)job->answer_pitch * from->soft_bytes;
    const char *answers = decoder_read_outcomes(from, error)
                              ? buffer_map(from->work, from->answers, job->frames * row, error)
                              : NULL;
    if (!answers)
        return false;
    for (size_t i = 0; i < job->frames; i++) {
        const frame_outcome outcome = from->outcomes[i];
        if (outcome.status != FRAME_PENDING)
            widen(from, answers + i * row, found->llr + (first + i) * job->answer_bits);
        found->codewords += found->decoded[first + i] = outcome.status == FRAME_CODEWORD;
        found->iterations += outcome.iterations;
    }
    buffer_unmap(from->work, from->answers, answers);
    return true;
}

bool decode_given(receiver *input, monitor *watch, settle_error *error) {
    decoder *target = input->target;
    const code_model *code = target->code;
    settle_result *result = watch->result;
    const size_t frames = code->frames, width = target->job.answer_bits;
    findings found = {.llr = result_add(result, "llr", SETTLE_FLOAT32, frames, width)};
    int32_t *labels = result_add(result, "labels", SETTLE_INT32, frames, width);
    found.decoded = result_add(result, "decoded", SETTLE_INT32, frames);
    receiver_make_room(input, size_min(frames, target->most_frames));
    if (!pool_ok(&result->memory, error) || !workspace_allocate(target->work, error))
        return false;
    for (size_t first = 0; first < frames && monitor_work_on(watch); first += target->most_frames) {
        target->job.frames = (uint32_t)size_min(target->most_frames, frames - first);
        send_block(input, code->llr + first * input->layout.pitch, target->job.frames);
        if (!decoder_run(target, watch, first, "undecoded", (double)first - found.codewords,
                         error) ||
            !take_block(target, first, &found, error))
            return false;
    }
    for (size_t i = 0; i < frames * width; i++)
        labels[i] = found.llr[i] == 0 ? -1 : found.llr[i] < 0;
    result->status = watch->halted                      ? watch->cause
                     : found.codewords < (double)frames ? SETTLE_ITERATION_LIMIT
                                                        : SETTLE_CONVERGED;
    result_set(result, "iterations", found.iterations);
    result_set(result, "frames", (double)frames);
    result_set(result, "undecoded", (double)frames - found.codewords);
    return true;
}

static void encode_slice(const encoder *source, const code_model *code, size_t first,
                         uint32_t *room, int32_t *codewords) {
    const size_t count = size_min(SLICE, code->frames - first), k = source->k,
                 n = code_sent_count(code);
    uint32_t *message = room, *word = room + k;
    memset(message, 0, k * sizeof *message);
    for (size_t frame = 0; frame < count; frame++)
        for (size_t i = 0; i < k; i++)
            message[i] |= (uint32_t)code->messages[(first + frame) * k + i] << frame;
    encoder_run(source, message, word);
    for (size_t frame = 0; frame < count; frame++)
        for (size_t place = 0; place < n; place++)
            codewords[(first + frame) * n + place] =
                (int32_t)(word[code_sent_bit(code, place)] >> frame & 1);
}

bool encode_given(const encoder *source, const code_model *code, settle_result *result,
                  settle_error *error) {
    if (code->frames > 0 && code->message_bits != source->k)
        return fail_input(error, "the bits to encode are frames x %zu, and must be frames x %u",
                          code->message_bits, source->k);
    uint32_t *room = pool_array(&result->memory, uint32_t, (size_t)source->k + source->slices);
    int32_t *codewords =
                result_add(result, "codewords", SETTLE_INT32, code->frames, code_sent_count(code)),
            *places = result_add(result, "information", SETTLE_INT32, source->k);
    if (!pool_ok(&result->memory, error))
        return false;
    for (size_t i = 0; i < source->k; i++)
        places[i] = (int32_t)(code->information ? i : source->places[i]);
    for (size_t first = 0; first < code->frames; first += SLICE)
        encode_slice(source, code, first, room, codewords);
    result->status = SETTLE_CONVERGED;
    result_set(result, "iterations", 0);
    result_set(result, "frames", (double)code->frames);
    result_set(result, "rate", (double)source->k / code_sent_count(code));
    return true;
}
