#include "solvers/circuit/evaluator.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "exact/exact_shared.h"

#include <math.h>

enum {
    LONGEST_LAUNCH =
        1 << 25,         /* in words of lists that a work-group reads: a fraction of a second */
    FEW_SLOTS = 1 << 12, /* up to which a GPU has room for a case in each work-item */
    TYPICAL_SWEEPS = 16,
};

struct evaluator {
    const solver_context *context;
    circuit_writer write;
    void *method;
    double most_bytes;

    circuit steps;
    uint64_t key; /* of what that was written for */
    bool written, fits, sent;

    workspace *work;
    shape form;
    uint32_t team, lanes, groups;
    kernel *code[2]; /* without teams, and with */
    buffer step_buffer, lists, weights, states, answers, slots, counts;
};

static void free_circuit(void *state) {
    pool_free(&((evaluator *)state)->steps.memory);
}

evaluator *evaluator_new(const solver_context *context, circuit_writer write, void *method,
                         double most_bytes) {
    evaluator *self = pool_array(context->memory, evaluator, 1);
    if (!self || !pool_defer(context->memory, free_circuit, self))
        return NULL;
    *self = (evaluator){context, write, method, .most_bytes = most_bytes};
    return self;
}

static case_pattern pattern_of(const factor_graph *graph, const case_batch *batch, pool *owner) {
    const settle_cases *cases = &batch->cases;
    const case_pattern out = {graph,
                              pool_array(owner, uint8_t, graph->variables),
                              pool_array(owner, uint32_t, graph->variables),
                              pool_array(owner, uint32_t, graph->variables),
                              batch->counts != NULL,
                              cases->count};
    uint32_t *seen = pool_array(owner, uint32_t, cases->width);
    if (owner->refused)
        return out;
    memset(out.column, 0xFF, graph->variables * sizeof *out.column);
    memset(out.first_cell, 0xFF, graph->variables * sizeof *out.first_cell);
    for (size_t row = 0; row < cases->count; row++)
        for (size_t i = 0; i < cases->width; i++)
            seen[i] += cases->states[row * cases->width + i] >= 0;
    for (uint32_t i = 0; i < cases->width; i++) {
        out.column[cases->columns[i]] = i;
        out.presences[cases->columns[i]] = seen[i] == cases->count ? ALWAYS_SEEN
                                           : seen[i] > 0           ? SOMETIMES_SEEN
                                                                   : NEVER_SEEN;
    }
    for (uint32_t i = 0, cell = 0; i < batch->asked_count;
         cell += graph->cardinality[batch->asked[i++]])
        out.first_cell[batch->asked[i]] = cell;
    return out;
}

static uint64_t key_of(const case_pattern *pattern) {
    const factor_graph *graph = pattern->graph;
    uint64_t key = hash_bytes(pattern->counts, pattern->presences, graph->variables);
    key = hash_bytes(key, pattern->column, graph->variables * sizeof *pattern->column);
    key = hash_bytes(key, pattern->first_cell, graph->variables * sizeof *pattern->first_cell);
    for (size_t entry = 0; entry < graph_entry_count(graph); entry++)
        key = isinf(graph->entries[entry]) ? hash_bytes(key, &entry, sizeof entry) : key;
    for (uint32_t v = 0; v < graph->variables; v++)
        key = graph_has_unary(graph, v) ? hash_bytes(key, &v, sizeof v) : key;
    return key;
}

static double largest_size(const double *logs, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = isinf(logs[i]) ? largest : fmax(largest, fabs(logs[i]));
    return largest;
}

/* Whether no product of weights can pass the exponents of wide numbers. */
static bool within_range(const settle_model *model, pool *scratch) {
    const factor_graph *graph = &model->graph;
    double *of_table = pool_array(scratch, double, graph->tables), sum = 0;
    for (uint32_t table = 0; of_table && table < graph->tables; table++)
        of_table[table] = largest_size(graph->entries + graph->first_entry[table],
                                       graph->first_entry[table + 1] - graph->first_entry[table]);
    for (uint32_t factor = 0; of_table && factor < graph->factors; factor++)
        sum += of_table[graph->table_of[factor]];
    for (uint32_t v = 0; v < graph->variables; v++)
        sum += largest_size(graph->unary + graph->first_state[v], graph->cardinality[v]);
    return of_table && model->beta * sum * M_LOG2E < WIDE_BITS / 2.0;
}

static bool write_circuit(evaluator *self, const case_pattern *pattern, monitor *watch,
                          settle_error *error) {
    const uint64_t key = key_of(pattern);
    if (self->written && self->key == key)
        return true;
    pool_free(&self->steps.memory);
    circuit_start(&self->steps, pattern->graph);
    self->key = key;
    self->written = self->fits = self->sent = false;
    if (!self->write(self->method, pattern, &self->steps, &self->fits, watch, error) ||
        !pool_ok(&self->steps.memory, error))
        return false;
    circuit_end_run(&self->steps, CLOSING);
    self->written = !watch->halted;
    return true;
}

/* As many work-groups as keep the device busy, and have room; that may be none. */
static void lay_out(evaluator *self, const case_batch *batch) {
    const settle_device *device = workspace_device(self->work);
    const settle_device_info *info = settle_device_describe(device);
    const factor_graph *graph = &self->context->model->graph;
    circuit_job *job = &self->steps.job;
    job->slots = (unsigned)self->steps.slots.peak;
    job->weights = (unsigned)weight_count(graph);
    job->counts = batch->counts ? (unsigned)graph_entry_count(graph) : 0;
    job->cases = (unsigned)batch->cases.count;
    job->columns = (unsigned)batch->cases.width;
    job->cells = (unsigned)batch->cells;

    const shape form = self->form = device_shape(device, FAMILY_EXACT);
    const bool too_few = job->cases < (size_t)form.group * info->compute_units,
               shares_rows = (job->slots > FEW_SLOTS || too_few) && job->most_sweeps == 0;
    self->lanes = shares_rows ? shape_lanes(form) : form.width * form.group;
    self->team = form.width * form.group / self->lanes;
    const double each = 4.0 * self->lanes * (2.0 * job->slots + job->counts),
                 room = fmin(fmin(self->most_bytes, (double)info->largest_buffer), 0x1p33),
                 busy = form.group > 1 ? form.groups : fmin(form.groups, info->compute_units);
    self->groups =
        (uint32_t)fmin(fmin(busy, room / each), (double)divide_up(job->cases, self->lanes));
}

static void keep_room(workspace *work, buffer *own, const char *name, size_t items) {
    if (own->bytes < 4 * size_max(items, 1))
        buffer_plan_anew(work, own, name, items, NULL);
}

static size_t block_count(const evaluator *self) {
    return divide_up(self->steps.job.cases, self->lanes);
}
static size_t answer_words(const evaluator *self) {
    return block_count(self) * (self->steps.job.cells + CASE_FIGURES) * self->lanes;
}
static size_t count_words(const evaluator *self) {
    return (size_t)self->groups * self->steps.job.counts * self->lanes;
}

static bool make_room(evaluator *self, settle_error *error) {
    workspace *work = self->work;
    const circuit *steps = &self->steps;
    const circuit_job *job = &steps->job;
    if (!self->sent) {
        buffer_plan_anew(work, &self->step_buffer, "steps",
                         steps->step_count * sizeof *steps->steps / 4, steps->steps);
        buffer_plan_anew(work, &self->lists, "lists", steps->list_size, steps->lists);
    }
    self->sent = true;
    keep_room(work, &self->weights, "weights", 2 * (size_t)job->weights);
    keep_room(work, &self->states, "cases", block_count(self) * job->columns * self->lanes);
    keep_room(work, &self->answers, "answers", answer_words(self));
    keep_room(work, &self->slots, "slots", 2 * (size_t)self->groups * job->slots * self->lanes);
    keep_room(work, &self->counts, "counts", count_words(self));
    return workspace_allocate(work, error);
}

static void send_weights(evaluator *self, pool *scratch) {
    const settle_model *model = self->context->model;
    const factor_graph *graph = &model->graph;
    const size_t count = weight_count(graph), entries = graph_entry_count(graph);
    float *words = pool_array(scratch, float, 2 * count);
    for (size_t i = 0; words && i < count; i++) {
        const double weight = i < entries     ? graph->entries[i]
                              : i < count - 2 ? graph->unary[i - entries]
                              : i < count - 1 ? 0
                                              : -INFINITY,
                     bits = isinf(weight) ? 0 : model->beta * weight * M_LOG2E;
        words[i] = isinf(weight) ? 0 : (float)exp2(bits - floor(bits));
        ((int32_t *)words)[count + i] = (int32_t)floor(bits);
    }
    if (words)
        buffer_write(self->work, self->weights, words, 2 * count * sizeof *words);
}

/* Where a case's first item lies, in an array of blocks. Its others follow `lanes` apart. */
static size_t place_of(const evaluator *self, size_t row, size_t items) {
    return row / self->lanes * items * self->lanes + row % self->lanes;
}

static void send_cases(evaluator *self, const settle_cases *cases, pool *scratch) {
    const size_t words = block_count(self) * cases->width * self->lanes;
    int32_t *states = pool_array(scratch, int32_t, words);
    for (size_t row = 0; states && row < cases->count; row++) {
        int32_t *own = states + place_of(self, row, cases->width);
        for (size_t i = 0; i < cases->width; i++)
            own[i * self->lanes] = cases->states[row * cases->width + i];
    }
    if (states)
        buffer_write(self->work, self->states, states, words * sizeof *states);
}

/* Returns the cases that it got through. */
static size_t run_blocks(evaluator *self, monitor *watch) {
    const circuit_job job = self->steps.job;
    const size_t each = self->steps.list_size * (job.most_sweeps ? TYPICAL_SWEEPS : 1),
                 most = self->groups * divide_up(LONGEST_LAUNCH, each);
    kernel **code = &self->code[self->team > 1];
    if (!*code)
        *code = program_kernel(
            program_build(
                self->work, self->form, "circuit.cl",
                (const define[]){{"WIDE", 1}, {"MAXIMISE", 0}, {"TEAM", self->team}, {0}}),
            "circuit_run");
    buffer_zero(self->work, self->answers);
    buffer_zero(self->work, self->counts);
    size_t done = 0;
    while (done < block_count(self) && workspace_finish(self->work, NULL) &&
           monitor_work_on(watch)) {
        const size_t blocks = size_min(most, block_count(self) - done);
        launch(*code, self->groups, BUF(self->step_buffer), BUF(self->lists), BUF(self->weights),
               BUF(self->states), BUF(self->answers), BUF(self->slots), BUF(self->counts),
               STRUCT(job), U32(done), U32(blocks));
        done += blocks;
    }
    return size_min(done * self->lanes, job.cases);
}

/* A variable's cells are made to add up to 1. Of one that the case gives, they need not have been
 * written. */
static void take_posteriors(const evaluator *self, const case_pattern *pattern, const float *own,
                            size_t row, case_batch *batch) {
    const int32_t *states = batch->cases.states + row * batch->cases.width;
    float *out = batch->posteriors + row * batch->cells;
    for (size_t i = 0; i < batch->asked_count; i++) {
        const uint32_t v = batch->asked[i], count = pattern->graph->cardinality[v];
        const int32_t state = count == 1                       ? 0
                              : pattern->column[v] == NO_PLACE ? -1
                                                               : states[pattern->column[v]];
        float sum = 0;
        for (uint32_t k = 0; k < count; k++, own += self->lanes)
            sum += out[k] = state < 0 ? *own : (float)((int32_t)k == state);
        for (uint32_t k = 0; k < count; k++, out++)
            *out = isinf(batch->log_z[row]) ? NAN : *out / sum;
    }
}

static bool take_answers(evaluator *self, const case_pattern *pattern, size_t done,
                         case_batch *batch, settle_error *error) {
    const settle_model *model = self->context->model;
    const size_t lanes = self->lanes;
    const float *answers = buffer_map(self->work, self->answers, 4 * answer_words(self), error);
    if (!answers)
        return false;
    for (size_t row = 0; row < done; row++) {
        const float *own = answers + place_of(self, row, batch->cells + CASE_FIGURES),
                    *figures = own + batch->cells * lanes;
        const int32_t *whole = (const int32_t *)figures;
        batch->answered[row] = whole[SWEEPS * lanes] != NO_ANSWER;
        batch->iterations[row] = (uint32_t)whole[SWEEPS * lanes];
        batch->log_z[row] = log((double)figures[Z_MANTISSA * lanes]) +
                            M_LN2 * whole[Z_EXPONENT * lanes] +
                            model->beta * model->graph.log_constant;
        take_posteriors(self, pattern, own, row, batch);
    }
    buffer_unmap(self->work, self->answers, answers);
    return true;
}

static bool take_counts(evaluator *self, double *sums, settle_error *error) {
    const float *counts = buffer_map(self->work, self->counts, 4 * count_words(self), error),
                *next = counts;
    if (!counts)
        return false;
    for (size_t group = 0; group < self->groups; group++)
        for (size_t entry = 0; entry < self->steps.job.counts; entry++)
            for (size_t lane = 0; lane < self->lanes; lane++)
                sums[entry] += *next++;
    buffer_unmap(self->work, self->counts, counts);
    return true;
}

static bool run_on_device(evaluator *self, const case_pattern *pattern, case_batch *batch,
                          pool *scratch, monitor *watch, settle_error *error) {
    settle_error why = {0};
    self->work = instance_workspace(self->context->owner, watch, &why);
    if (!self->work) {
        result_warn(watch->result,
                    "the cases were solved one at a time on the host, which is far slower than a "
                    "device: %s",
                    why.message);
        return true;
    }
    lay_out(self, batch);
    if (self->groups == 0)
        return true;
    if (!make_room(self, error))
        return false;
    send_weights(self, scratch);
    send_cases(self, &batch->cases, scratch);
    return pool_ok(scratch, error) &&
           take_answers(self, pattern, run_blocks(self, watch), batch, error) &&
           (self->steps.job.counts == 0 || take_counts(self, batch->counts, error));
}

bool evaluator_answer(evaluator *self, case_batch *batch, monitor *watch, settle_error *error) {
    const settle_model *model = self->context->model;
    pool scratch = {0};
    const case_pattern pattern = pattern_of(&model->graph, batch, &scratch);
    const bool suits = batch->cases.count > 0 && within_range(model, &scratch);
    bool ok = pool_ok(&scratch, error) && (!suits || write_circuit(self, &pattern, watch, error));
    if (ok && suits && self->fits)
        ok = run_on_device(self, &pattern, batch, &scratch, watch, error);
    pool_free(&scratch);
    return ok;
}
