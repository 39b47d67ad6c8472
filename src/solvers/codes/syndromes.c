/* The solver `bp` for syndromes: blocks of shots go through the relay, and what is left through
 * OSD. */
#include "base/bits.h"
#include "solvers/codes/leftovers.h"
#include "solvers/codes/osd.h"
#include "solvers/codes/shot_source.h"
#include "solvers/codes/simulation.h"

#include <math.h>

static const key osd_keys[] = {
    {"osd", KEY_FLAG,
     .help =
         "false to leave undecoded the shots that BP cannot explain; or an object of the next key"},
    {"osd.order", KEY_INTEGER, "10",
     "0 for no combination sweep; else it tries each other fault, and the pairs of this many",
     .max = 1000},
    {0},
};

typedef struct {
    relay decoder;
    bool wants_osd;
    uint32_t order;
} syndrome_solver;

/* Over shots in their order, so that no count depends on which lane was quicker. */
typedef struct {
    pool memory;
    shot_source source;
    shot_block block;
    double shots, errors, error_limit, undecoded, by_osd, iterations;
    text predictions, corrections, decoded; /* arrays, as they grow */
} campaign;

static void keep_bits(text *array, const uint32_t *row, size_t first, size_t count) {
    uint8_t bytes[256];
    for (size_t at = 0; at < count; at += sizeof bytes) {
        const size_t some = size_min(sizeof bytes, count - at);
        for (size_t i = 0; i < some; i++)
            bytes[i] = (uint8_t)bit_at(row, first + at + i);
        text_append(array, bytes, some);
    }
}

static bool is_wrong(const fault_model *model, const uint32_t *shot, const uint32_t *answer) {
    uint32_t wrong = 0;
    for (size_t i = 0; i < model->observables; i++)
        wrong |= bit_at(shot, model->detectors + i) ^ bit_at(answer, i);
    return wrong;
}

static void count_block(campaign *self, const relay *decoder) {
    const fault_model *model = decoder->model;
    const shot_block *block = &self->block;
    for (size_t i = 0; i < block->count && block->outcomes[i].status != FRAME_PENDING &&
                       self->errors < self->error_limit;
         i++) {
        const frame_outcome outcome = block->outcomes[i];
        const uint32_t *answer = block->answers + i * decoder->job.answer_pitch;
        self->shots += 1;
        self->errors += self->source.has_flips &&
                        is_wrong(model, block->shots + i * decoder->job.pitch, answer);
        self->undecoded += outcome.status == FRAME_GAVE_UP;
        self->by_osd += outcome.status == SHOT_BY_OSD;
        self->iterations += outcome.iterations;
        if (self->source.is_drawn)
            continue;
        keep_bits(&self->predictions, answer, 0, model->observables);
        keep_bits(&self->corrections, answer, model->observables,
                  decoder->job.answer_bits - model->observables);
        text_append(&self->decoded, &(uint8_t){outcome.status != FRAME_GAVE_UP}, 1);
    }
}

static bool can_use_osd(const syndrome_solver *self) {
    return self->wants_osd && self->decoder.model->detectors <= OSD_MOST_DETECTORS;
}

static bool run_blocks(syndrome_solver *self, campaign *run, monitor *watch, settle_error *error) {
    relay *decoder = &self->decoder;
    shot_block *block = &run->block;
    const size_t most = size_max(
        size_min(relay_block_size(decoder, false), shot_source_most_left(&run->source)), 1);
    *block = (shot_block){0, pool_array(&run->memory, uint32_t, most * decoder->job.pitch),
                          pool_array(&run->memory, uint32_t, most * decoder->job.answer_pitch),
                          pool_array(&run->memory, frame_outcome, most), NULL};
    while (pool_ok(&run->memory, error)) {
        const settle_progress progress = {(uint64_t)run->shots, 0,
                                          run->source.has_flips ? "logical errors" : "undecoded",
                                          run->source.has_flips ? run->errors : run->undecoded};
        const size_t needed = trials_still_needed(run->shots, run->errors, run->error_limit);
        if (run->errors >= run->error_limit || watch->halted)
            return true;
        block->count =
            isinf(run->error_limit) ? most : size_min(size_max(needed, 4 * decoder->lanes), most);
        if (!shot_source_next(&run->source, block, error))
            return false;
        if (block->count == 0 ||
            !monitor_go_on(watch, progress.iteration, progress.measure, progress.value))
            return true;
        if (!relay_run(decoder, block, watch, progress, error) ||
            (can_use_osd(self) &&
             !solve_leftovers(decoder, self->order, block, watch, progress, error)))
            return false;
        count_block(run, decoder);
    }
    return false;
}

static void add_array(settle_result *result, const char *name, const text *bytes, size_t rank,
                      size_t rows, size_t width) {
    result_copy_array(
        result,
        &(settle_array){name, SETTLE_UINT8, rank, {rows, width}, (void *)text_string(bytes)});
}

static void report(const syndrome_solver *self, const campaign *run, monitor *watch) {
    const fault_model *model = self->decoder.model;
    settle_result *result = watch->result;
    const size_t shots = (size_t)run->shots;
    result->status = watch->halted                                 ? watch->cause
                     : run->undecoded > 0 && !run->source.is_drawn ? SETTLE_ITERATION_LIMIT
                                                                   : SETTLE_CONVERGED;
    result_set(result, "iterations", run->iterations);
    result_set(result, "shots", run->shots);
    result_set(result, "undecoded", run->undecoded);
    result_set(result, "osd_shots", run->by_osd);
    if (run->source.has_flips && shots > 0) {
        const interval rate = error_rate_interval(run->errors, run->shots);
        result_set(result, "logical_errors", run->errors);
        result_set(result, "logical_error_rate", run->errors / run->shots);
        result_set(result, "logical_error_rate_low", rate.low);
        result_set(result, "logical_error_rate_high", rate.high);
    }
    if (run->undecoded > 0 && self->wants_osd && !can_use_osd(self))
        result_warn(result, "some shots are undecoded, since OSD takes at most %d detectors",
                    OSD_MOST_DETECTORS);
    else if (run->undecoded > 0 && self->wants_osd)
        result_warn(
            result,
            "no faults of this model explain some of the shots, which are marked as undecoded");
    if (run->source.is_drawn)
        return;
    add_array(result, "predictions", &run->predictions, 2, shots, model->observables);
    add_array(result, "decoded", &run->decoded, 1, shots, 0);
    if (result->wanted & WANT_CORRECTIONS)
        add_array(result, "corrections", &run->corrections, 2, shots, model->faults);
}

static bool solve(void *state, monitor *watch, bool warm, settle_error *error) {
    (void)warm;
    syndrome_solver *self = state;
    const fault_model *model = self->decoder.model;
    const bool corrections = watch->result->wanted & WANT_CORRECTIONS;
    if (corrections && !shots_given(&model->detections))
        return fail_input(error, "corrections are saved only for problem.detections");
    campaign run = {.error_limit = model->end_after ? (double)model->end_after : INFINITY};
    run.predictions = run.corrections = run.decoded = (text){.owner = &run.memory};
    relay_keep_faults(&self->decoder, corrections);
    const bool ok = shot_source_open(&run.source, &self->decoder, &run.memory, error) &&
                    run_blocks(self, &run, watch, error);
    if (ok)
        report(self, &run, watch);
    pool_free(&run.memory);
    return ok;
}

static void *plan(const solver_context *context, settle_error *error) {
    const settle_options *options = context->options;
    syndrome_solver *self = pool_array(context->memory, syndrome_solver, 1);
    if (!pool_ok(context->memory, error) || !relay_plan(&self->decoder, context, error))
        return NULL;
    self->wants_osd = !option_get(options, "osd")->type || option_number(options, "osd");
    self->order = option_count(options, "osd.order");
    relay_keep_faults(&self->decoder, false);
    relay_make_room(&self->decoder,
                    size_min(context->model->faults.shots, relay_block_size(&self->decoder, false)),
                    false);
    return workspace_ok(context->work, error) ? self : NULL;
}

static bool cost(void *state, const solver_context *context, double *operations,
                 settle_error *error) {
    (void)state;
    (void)error;
    const fault_model *model = &context->model->faults;
    *operations = 50.0 * model->first_target[model->faults] * fmax((double)model->shots, 1);
    return true;
}

const solver_class syndromes_solver = {
    .name = "bp",
    .help = "belief propagation with a relay, and then OSD, for the problem syndrome",
    .keys = (const key *const[]){solver_keys, relay_keys, osd_keys, NULL},
    .models = BIT(MODEL_FAULTS),
    .extras = WANT_CORRECTIONS | WANT_MODEL,
    .cost = cost,
    .needs_device = always_on_device,
    .plan = plan,
    .solve = solve,
};
