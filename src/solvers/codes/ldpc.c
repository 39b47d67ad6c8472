/* Decodes the frames of a parity-check code, given or simulated, a block at a time. */

#include "base/numbers.h"
#include "base/random.h"
#include "codes/ldpc_shared.h"
#include "device/workspace.h"
#include "solve/solver.h"

#include <math.h>

enum {
    BLOCK_FRAMES = 1 << 20,
    BLOCK_FLOATS = 1 << 24, /* of given LLRs */
    LANE_FLOATS = 1 << 28,  /* of all lanes' messages together */
};

static const key ldpc_keys[] = {
    {"schedule", KEY_CHOICE, "auto", "the order of the checks; auto is layered",
     .choices = "auto|flood|layered"},
    {"task", KEY_CHOICE, "mar", "mar is sum-product, and map is normalised min-sum",
     .choices = "mar|map"},
    {"min_sum.scale", KEY_NUMBER, "0.8", "what min-sum messages are multiplied by", .min = 0.01,
     .max = 1, .when = "task=map"},
    {0},
};

typedef struct {
    const code_model *code;
    const settle_options *options;
    workspace *work;
    shape form;
    ldpc_job job;
    size_t block;
    ldpc_outcome *outcomes;
    buffer first_bit, bit_of, memory, llr, counts, device_outcomes;
    kernel *decode;
} ldpc;

/* Over frames in their order, so that no count depends on which lane was quicker. */
typedef struct {
    double frames, frame_errors, bit_errors, squared_bit_errors, iterations, gave_up;
} totals;

static bool run_block(ldpc *self, monitor *watch, const totals *so_far, settle_error *error) {
    ldpc_counts counts = {0};
    buffer_zero(self->work, self->counts);
    buffer_zero(self->work, self->device_outcomes);
    do {
        const uint32_t turns = monitor_batch(watch, self->form.group > 1 ? 1 : SIZE_MAX);
        launch(self->decode, self->form.groups, STRUCT(self->job), U32(turns), BUF(self->first_bit),
               BUF(self->bit_of), BUF(self->memory), BUF(self->llr), BUF(self->counts),
               BUF(self->device_outcomes));
        if (!buffer_read(self->work, self->counts, &counts, sizeof counts, error))
            return false;
        monitor_batch_done(watch, turns);
        counts.handed_out = (uint32_t)size_min(counts.handed_out, self->job.frames);
        if (counts.finished == counts.handed_out &&
            (counts.finished == self->job.frames || counts.failed >= self->job.error_limit))
            break;
    } while (monitor_go_on(watch, (uint64_t)so_far->frames + counts.finished, "frame errors",
                           so_far->frame_errors + counts.failed));
    if (watch->halted)
        buffer_zero(self->work, self->memory); /* lanes were left in mid-frame */
    return buffer_read(self->work, self->device_outcomes, self->outcomes,
                       self->job.frames * sizeof *self->outcomes, error);
}

static void count_block(const ldpc *self, double error_limit, totals *sum) {
    for (const ldpc_outcome *frame = self->outcomes; frame < self->outcomes + self->job.frames;
         frame++) {
        if (frame->status == FRAME_PENDING || sum->frame_errors >= error_limit)
            return;
        sum->frames += 1;
        sum->frame_errors += frame->ones > 0;
        sum->bit_errors += frame->ones;
        sum->squared_bit_errors += (double)frame->ones * frame->ones;
        sum->iterations += frame->iterations;
        sum->gave_up += frame->status == FRAME_GAVE_UP;
    }
}

/* 95% intervals: Wilson's for frames, and the normal one over frames for bits, which err
 * in bursts. */
static void add_point(settle_result *result, double ebn0_db, const totals *sum, double bits) {
    static const char *const columns[] = {
        "ebn0_db", "frames",   "frame_errors",    "fer", "fer_low", "fer_high", "ber",
        "ber_low", "ber_high", "mean_iterations", NULL};
    const double z = 1.959964, n = sum->frames, fer = sum->frame_errors / n,
                 mean = sum->bit_errors / n;
    const double centre = (fer + z * z / (2 * n)) / (1 + z * z / n);
    const double reach = z * sqrt(fer * (1 - fer) / n + z * z / (4 * n * n)) / (1 + z * z / n);
    const double spread = z * sqrt(fmax(sum->squared_bit_errors / n - mean * mean, 0) / n);
    const double row[] = {ebn0_db,
                          n,
                          sum->frame_errors,
                          fer,
                          fer > 0 ? centre - reach : 0,
                          fmin(centre + reach, 1),
                          mean / bits,
                          fmax(mean - spread, 0) / bits,
                          (mean + spread) / bits,
                          sum->iterations / n};
    settle_table *points = result_table_named(result, "points", columns);
    result_add_row(result, points, row);
}

static bool simulate(ldpc *self, monitor *watch, settle_error *error) {
    const code_model *code = self->code;
    const double limit = code->frame_errors ? (double)code->frame_errors : UINT32_MAX;
    uint32_t rank = 0;
    if (!code_rank(code, &rank, error))
        return false;
    if (rank == code->bits)
        return fail_input(error, "the code has rate 0: its %u independent checks leave no bit free",
                          rank);
    const double rate = (double)(code->bits - rank) / code->bits;
    double iterations = 0;
    for (size_t point = 0; point < code->points && !watch->halted; point++) {
        totals sum = {0};
        const double ebn0_db = code->ebn0_db[point];
        self->job.sigma = (float)sqrt(1 / (2 * rate * pow(10, ebn0_db / 10)));
        self->job.key = random_key(seed_bits(option_number(self->options, "seed")),
                                   (uint32_t)lround(1e4 * ebn0_db));
        for (size_t first = 0; first < code->frames && sum.frame_errors < limit && !watch->halted;
             first += self->block) {
            self->job.first_frame = (uint32_t)first;
            self->job.frames = (uint32_t)size_min(self->block, code->frames - first);
            self->job.error_limit = (uint32_t)(limit - sum.frame_errors);
            if (!run_block(self, watch, &sum, error))
                return false;
            count_block(self, limit, &sum);
        }
        if (sum.frames > 0)
            add_point(watch->result, ebn0_db, &sum, code->bits);
        iterations += sum.iterations;
    }
    watch->result->status = watch->halted ? watch->cause : SETTLE_CONVERGED;
    result_set(watch->result, "iterations", iterations);
    result_set(watch->result, "rate", rate);
    return true;
}

static bool decode_given(ldpc *self, monitor *watch, settle_error *error) {
    const code_model *code = self->code;
    settle_result *result = watch->result;
    float *posterior = result_add(result, "llr", SETTLE_FLOAT32, code->frames, code->bits);
    int32_t *labels = result_add(result, "labels", SETTLE_INT32, code->frames, code->bits);
    int32_t *decoded = result_add(result, "decoded", SETTLE_INT32, code->frames);
    if (!pool_ok(&result->memory, error))
        return false;
    memcpy(posterior, code->llr, code->frames * code->bits * sizeof *posterior);
    totals sum = {0};
    self->job.error_limit = UINT32_MAX;
    for (size_t first = 0; first < code->frames && !watch->halted; first += self->block) {
        self->job.frames = (uint32_t)size_min(self->block, code->frames - first);
        const size_t bytes = (size_t)self->job.frames * code->bits * sizeof *posterior;
        buffer_write(self->work, self->llr, posterior + first * code->bits, bytes);
        if (!run_block(self, watch, &sum, error) ||
            !buffer_read(self->work, self->llr, posterior + first * code->bits, bytes, error))
            return false;
        count_block(self, INFINITY, &sum);
        for (size_t i = 0; i < self->job.frames; i++)
            decoded[first + i] = self->outcomes[i].status == FRAME_CODEWORD;
    }
    for (size_t i = 0; i < code->frames * code->bits; i++)
        labels[i] = posterior[i] == 0 ? -1 : posterior[i] < 0;
    result->status = watch->halted     ? watch->cause
                     : sum.gave_up > 0 ? SETTLE_ITERATION_LIMIT
                                       : SETTLE_CONVERGED;
    result_set(result, "iterations", sum.iterations);
    result_set(result, "frames", (double)code->frames);
    result_set(result, "undecoded", (double)code->frames - sum.frames + sum.gave_up);
    return true;
}

static bool solve(void *state, monitor *watch, bool warm, settle_error *error) {
    (void)warm;
    ldpc *self = state;
    if (watch->max_iterations == UINT32_MAX && !(watch->max_seconds > 0))
        return fail_input(
            error, "solver.max_iterations is 0, and a frame that never decodes would never end");
    if (!workspace_allocate(self->work, error))
        return false;
    const define defines[] = {{"LAYERED", !option_is(self->options, "schedule", "flood")},
                              {"MIN_SUM", option_is(self->options, "task", "map")},
                              {0}};
    if (!self->decode)
        self->decode = program_kernel(
            program_build(self->work, self->form,
                          (const char *const[]){"ldpc_shared.h", "ldpc.cl", NULL}, defines),
            "ldpc_decode");
    self->job.max_iterations = watch->max_iterations;
    return self->code->llr ? decode_given(self, watch, error) : simulate(self, watch, error);
}

static void *plan(const solver_context *context, settle_error *error) {
    const code_model *code = &context->model->code;
    ldpc *self = pool_array(context->memory, ldpc, 1);
    const size_t block =
        size_min(code->frames, code->llr ? size_max(BLOCK_FLOATS / code->bits, 1) : BLOCK_FRAMES);
    ldpc_outcome *outcomes = pool_array(context->memory, ldpc_outcome, block);
    if (!pool_ok(context->memory, error))
        return NULL;
    const settle_device *device = workspace_device(context->work);
    *self = (ldpc){code,
                   context->options,
                   context->work,
                   device_shape(device, FAMILY_CODE),
                   {code->bits, code->checks, code->first_bit[code->checks],
                    .beta = (float)context->model->beta,
                    .scale = (float)option_number(context->options, "min_sum.scale")},
                   block,
                   outcomes,
                   .decode = NULL};
    for (uint32_t check = 0; check < code->checks; check++)
        self->job.widest = (uint32_t)size_max(self->job.widest,
                                              code->first_bit[check + 1] - code->first_bit[check]);

    const settle_device_info *info = settle_device_describe(device);
    const size_t rows =
        (option_is(context->options, "schedule", "flood") ? 3 : 1) * (size_t)code->bits +
        self->job.edges + 3 * (size_t)self->job.widest + 3;
    const size_t lanes = (size_t)self->form.width * self->form.group;
    /* On a CPU a work-group keeps a core for a whole launch, so more than the cores would only
     * wait. */
    const size_t useful = size_min(divide_up(block, lanes),
                                   self->form.group > 1 ? self->form.groups : info->compute_units);
    self->form.groups = (uint32_t)size_max(
        size_min(useful, size_min(LANE_FLOATS, info->largest_buffer / 4) / (rows * lanes)), 1);
    buffer_plan(self->work, &self->first_bit, "checks", (size_t)code->checks + 1, code->first_bit);
    buffer_plan(self->work, &self->bit_of, "checks", self->job.edges, code->bit_of);
    buffer_plan(self->work, &self->memory, "messages", rows * lanes * self->form.groups, NULL);
    buffer_plan(self->work, &self->llr, "LLRs", code->llr ? block * code->bits : 0, NULL);
    buffer_plan(self->work, &self->counts, "counters", sizeof(ldpc_counts) / 4, NULL);
    buffer_plan(self->work, &self->device_outcomes, "outcomes", block * sizeof(ldpc_outcome) / 4,
                NULL);
    return workspace_ok(self->work, error) ? self : NULL;
}

/* A frame near the code's threshold takes about ten iterations, each a few operations an edge. */
static bool cost(void *state, const solver_context *context, double *operations,
                 settle_error *error) {
    (void)state;
    (void)error;
    const code_model *code = &context->model->code;
    *operations = 50.0 * code->first_bit[code->checks] * (double)code->frames *
                  (double)size_max(code->points, 1);
    return true;
}

const solver_class ldpc_solver = {
    .name = "bp",
    .help = "belief propagation on a parity-check code, for the problem ldpc",
    .keys = (const key *const[]){solver_keys, ldpc_keys, NULL},
    .models = BIT(MODEL_CODE),
    .tasks = BIT(TASK_MAR) | BIT(TASK_MAP),
    .variants = (const char *const[]){"schedule=flood", "schedule=layered", NULL},
    .cost = cost,
    .needs_device = always_on_device,
    .plan = plan,
    .solve = solve,
};
