#include "solvers/codes/simulation.h"

#include "base/numbers.h"
#include "base/random.h"

#include <math.h>

#define MEASURES                                                                                   \
    "frames", "frame_errors", "fer", "fer_low", "fer_high", "ber", "ber_low", "ber_high",          \
        "mean_iterations"

/* Over frames in their order, so that no count depends on which lane was quicker. */
typedef struct {
    double frames, frame_errors, bit_errors, squared_bit_errors, iterations;
} totals;

static decoder *decoder_of(const simulation *self) {
    return self->link.end.target;
}

static size_t sent_words(const simulation *self) {
    return (size_t)self->link.end.layout.planes * self->link.end.layout.pitch;
}

/* Blocks start at the start of a slice. */
static size_t largest_block(const simulation *self) {
    const decoder *target = decoder_of(self);
    return size_min(size_max(target->most_frames / SLICE, 1) * SLICE, target->code->frames);
}

/* With random words only the information counts, wherever it lies among the decoder's answers. */
static uint32_t answer_place(const simulation *self, size_t counted) {
    return self->source && !decoder_of(self)->code->information ? self->source->places[counted]
                                                                : (uint32_t)counted;
}

static void make_room(simulation *self, size_t frames) {
    const decoder *target = decoder_of(self);
    const size_t pitch = target->job.answer_pitch;
    receiver_make_room(&self->link.end, frames);
    if (divide_up(target->capacity, SLICE) <= self->capacity)
        return;
    const size_t slices = self->capacity = divide_up(target->capacity, SLICE);
    self->sent = workspace_alloc(target->work, slices * sent_words(self), sizeof *self->sent);
    self->truth = workspace_alloc(target->work, (slices + 1) * pitch, sizeof *self->truth);
    for (size_t i = 0; self->truth && i < self->counted; i++)
        self->truth[answer_place(self, i)] = 1;
    buffer_plan_anew(target->work, &self->link.words, "codewords", slices * sent_words(self),
                     self->sent);
    buffer_plan_anew(target->work, &self->device_truth, "information", (slices + 1) * pitch,
                     self->truth);
}

static bool count_information(simulation *self, const code_model *code, settle_error *error) {
    uint32_t rank = 0;
    if (!self->source && !code->information && !code_rank(code, &rank, error))
        return false;
    self->information = self->source        ? self->source->k
                        : code->information ? code->information
                                            : code->bits - rank;
    self->counted = self->source ? self->information : code_answer_bits(code);
    return self->information > 0 ||
           fail_input(error, "the code has rate 0: its %u independent checks leave no bit free",
                      code->bits);
}

bool simulation_plan(simulation *out, const solver_context *context, decoder *target,
                     const encoder *source, settle_error *error) {
    *out = (simulation){context, .source = source,
                        .message = pool_array(context->memory, uint32_t, source ? source->k : 0),
                        .word = pool_array(context->memory, uint32_t, source ? source->slices : 0)};
    if (!count_information(out, target->code, error) ||
        !channel_plan(&out->link, context->memory, target, error))
        return false;
    make_room(out, size_min(largest_block(out), target->code->trial.frame_errors
                                                    ? round_up(target->lanes, SLICE)
                                                    : SIZE_MAX));
    return workspace_ok(target->work, error);
}

/* A frame's information depends on the point's key and its own number alone. */
static void draw_words(simulation *self, size_t first_frame, size_t frames) {
    const decoder *target = decoder_of(self);
    const code_model *code = target->code;
    const frame_layout layout = self->link.end.layout;
    const size_t slices = divide_up(frames, SLICE), pitch = target->job.answer_pitch;
    for (size_t slice = 0; slice < slices; slice++) {
        const uint32_t key =
            random_key(~self->link.job.key, (uint32_t)(first_frame / SLICE + slice));
        uint32_t *sent = self->sent + slice * sent_words(self),
                 *truth = self->truth + (slice + 1) * pitch;
        for (uint32_t i = 0; i < self->information; i++)
            truth[answer_place(self, i)] = self->message[i] = random_bits(key, i);
        encoder_run(self->source, self->message, self->word);
        for (size_t place = 0; place < code_sent_count(code); place++)
            sent[layout.planes > 1 ? place_in_frame(layout, place) : place] =
                self->word[code_sent_bit(code, place)];
    }
    buffer_write(target->work, self->link.words, self->sent,
                 slices * sent_words(self) * sizeof *self->sent);
    buffer_write(target->work, self->device_truth, self->truth,
                 (slices + 1) * pitch * sizeof *self->truth);
}

static void count_block(const decoder *target, double error_limit, totals *sum) {
    for (const frame_outcome *frame = target->outcomes;
         frame < target->outcomes + target->job.frames; frame++) {
        if (frame->status == FRAME_PENDING || sum->frame_errors >= error_limit)
            return;
        sum->frames += 1;
        sum->frame_errors += frame->errors > 0;
        sum->bit_errors += frame->errors;
        sum->squared_bit_errors += (double)frame->errors * frame->errors;
        sum->iterations += frame->iterations;
    }
}

size_t trials_still_needed(double trials, double errors, double error_limit) {
    return (size_t)(1.1 * trials * fmin((error_limit - errors) / fmax(errors, 1), 4));
}

static size_t next_block(const simulation *self, const totals *sum, double error_limit) {
    const decoder *target = decoder_of(self);
    const size_t needed = trials_still_needed(sum->frames, sum->frame_errors, error_limit);
    const size_t frames =
        isinf(error_limit)
            ? largest_block(self)
            : size_min(round_up(size_max(needed, target->lanes), SLICE), largest_block(self));
    return size_min(frames, target->code->frames - (size_t)sum->frames);
}

static bool run_block(simulation *self, double error_limit, totals *sum, monitor *watch,
                      settle_error *error) {
    decoder *target = decoder_of(self);
    const size_t first = (size_t)sum->frames, frames = next_block(self, sum, error_limit);
    make_room(self, frames);
    if (!workspace_allocate(target->work, error))
        return false;
    target->job.frames = (uint32_t)frames;
    if (self->source)
        draw_words(self, first, frames);
    channel_send(&self->link, first, frames);
    if (!decoder_run(target, watch, first, "frame errors", sum->frame_errors, error))
        return false;
    receiver_count_errors(&self->link.end, self->device_truth);
    if (!decoder_read_outcomes(target, error))
        return false;
    count_block(target, error_limit, sum);
    return true;
}

/* 95% intervals: Wilson's for frames, and the normal one over frames for bits, which err
 * in bursts. */
static void add_point(settle_result *result, bool gaussian, double point, const totals *sum,
                      double bits) {
    static const char *const columns[][11] = {{"probability", MEASURES, NULL},
                                              {"ebn0_db", MEASURES, NULL}};
    const double n = sum->frames, mean = sum->bit_errors / n,
                 spread = NORMAL_95 * sqrt(fmax(sum->squared_bit_errors / n - mean * mean, 0) / n);
    const interval fer = error_rate_interval(sum->frame_errors, n);
    const double row[] = {point,
                          n,
                          sum->frame_errors,
                          sum->frame_errors / n,
                          fer.low,
                          fer.high,
                          mean / bits,
                          fmax(mean - spread, 0) / bits,
                          (mean + spread) / bits,
                          sum->iterations / n};
    settle_table *points = result_table_named(result, "points", columns[gaussian]);
    result_add_row(result, points, row);
}

bool simulation_run(simulation *self, monitor *watch, settle_error *error) {
    const code_model *code = decoder_of(self)->code;
    const code_trial *trial = &code->trial;
    const double limit = trial->frame_errors ? (double)trial->frame_errors : INFINITY,
                 rate = (double)self->information / code_sent_count(code);
    double iterations = 0;
    for (size_t i = 0; i < trial->point_count && !watch->halted; i++) {
        totals sum = {0};
        channel_tune(&self->link, trial->points[i], rate, self->context->model->beta,
                     seed_bits(option_number(self->context->options, "seed")));
        while (sum.frames < (double)code->frames && sum.frame_errors < limit &&
               monitor_go_on(watch, (uint64_t)sum.frames, "frame errors", sum.frame_errors))
            if (!run_block(self, limit, &sum, watch, error))
                return false;
        if (sum.frames > 0)
            add_point(watch->result, trial->channel == CHANNEL_AWGN, trial->points[i], &sum,
                      self->counted);
        iterations += sum.iterations;
    }
    watch->result->status = watch->halted ? watch->cause : SETTLE_CONVERGED;
    result_set(watch->result, "iterations", iterations);
    result_set(watch->result, "rate", rate);
    return true;
}
