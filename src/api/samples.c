#include "api/samples.h"

#include "base/numbers.h"
#include "solve/answer.h"

#include <math.h>

/* A sample with no answer keeps NaN, or -1 for its labels. */
static void stack_array(settle_result *all, const settle_array *part, size_t sample,
                        size_t samples) {
    const size_t bytes = array_bytes(part),
                 shape[] = {samples, part->shape[0], part->shape[1], part->shape[2]};
    char *data = result_data(all, part->name);
    if (!data) {
        data = result_array(all, part->name, part->type, part->rank + 1, shape);
        if (data)
            memset(data, 0xFF, samples * bytes);
    }
    if (data)
        memcpy(data + sample * bytes, part->data, bytes);
}

static int severity(settle_status status) {
    static const int ranks[] = {
        [SETTLE_CONVERGED] = 0,  [SETTLE_ITERATION_LIMIT] = 1, [SETTLE_TIME_LIMIT] = 2,
        [SETTLE_STALLED] = 3,    [SETTLE_NONE_FOUND] = 4,      [SETTLE_CONTRADICTION] = 5,
        [SETTLE_INTERRUPTED] = 6};
    return ranks[status];
}

static void worsen(settle_result *all, settle_status status) {
    if (severity(status) > severity(all->status))
        all->status = status;
}

static void stack_numbers(settle_result *all, const settle_result *part, size_t sample) {
    static const char *const columns[] = {"sample",  "converged",   "iterations",  "unconverged",
                                          "log10_z", "log10_score", "log10_bound", NULL};
    static const field_id summed[] = {FIELD_ITERATIONS, FIELD_UNCONVERGED, FIELD_UPDATES,
                                      FIELD_SECONDS_COMPILE, FIELD_SECONDS_SOLVE};
    double row[COUNT_OF(columns)] = {(double)sample, part->status == SETTLE_CONVERGED};
    for (size_t i = 2; columns[i]; i++)
        row[i] = settle_result_number(part, columns[i]);
    result_add_row(all, result_table_named(all, TABLE_SAMPLES, columns), row);
    for (size_t i = 0; i < COUNT_OF(summed); i++)
        if (!isnan(result_number(part, summed[i])))
            result_set(all, summed[i],
                       fmax(result_number(all, summed[i]), 0) +
                           fmax(result_number(part, summed[i]), 0));
}

/* The worst sample's stand for all. */
static void stack_estimates(settle_result *all, const settle_result *part) {
    all->answer = all->answer == ANSWER_APPROXIMATE || !part->answer ? all->answer : part->answer;
    all->error_estimate = fmax(all->error_estimate, part->error_estimate);
    all->in_doubt |= part->in_doubt;
    if (!isnan(result_number(part, FIELD_GAP)))
        result_set(all, FIELD_GAP,
                   fmax(result_number(all, FIELD_GAP), result_number(part, FIELD_GAP)));
}

static void stack_texts(sample_stack *stack, const settle_result *part) {
    settle_result *all = stack->all;
    all->solver = part->solver;
    for (field_id id = 0; id < FIELD_COUNT; id++) {
        const char *words = part->fields[id].text, *earlier = all->fields[id].text;
        if (words && !(earlier && same(earlier, words)))
            result_set_text(all, id, words);
    }
    if (stack->done == 0 && settle_result_text(part, "model.uai"))
        text_add(result_add_file(all, "model.uai"), "%s", settle_result_text(part, "model.uai"));
    const char *answer = settle_result_text(part, "answer.txt");
    const char *line = answer ? strchr(answer, '\n') + 1 : "nan\n";
    if (answer && stack->task.length == 0)
        text_append(&stack->task, answer, (size_t)(line - answer));
    text_append(&stack->answers, line, strlen(line));
}

sample_stack sample_stack_start(settle_result *all, size_t samples) {
    return (sample_stack){all, samples, .task = {&all->memory}, .answers = {&all->memory}};
}

void sample_stack_add(sample_stack *stack, const settle_result *part) {
    settle_result *all = stack->all;
    worsen(all, part->status);
    if (part->status == SETTLE_CONTRADICTION && stack->impossible++ == 0)
        stack->first_impossible = stack->done;
    warning_add_all(&all->warnings, &part->warnings);
    stack_texts(stack, part);
    stack_numbers(all, part, stack->done);
    stack_estimates(all, part);
    for (size_t i = 0; i < part->array_count; i++)
        stack_array(all, part->arrays[i], stack->done, stack->samples);
    stack->done++;
}

void sample_stack_finish(sample_stack *stack) {
    settle_result *all = stack->all;
    if (stack->impossible > 0)
        result_warn(all, "sample %zu of the evidence (from 0) is impossible, and its answer is nan",
                    stack->first_impossible);
    if (stack->impossible > 1)
        result_warn(all, "%zu samples are impossible in all", stack->impossible);
    if (stack->done < stack->samples) {
        worsen(all, SETTLE_TIME_LIMIT);
        result_warn(all, "the solve ended after %zu of %zu samples; the others' answers are nan",
                    stack->done, stack->samples);
    }
    for (size_t sample = stack->done; sample < stack->samples; sample++)
        text_add(&stack->answers, "nan\n");
    text_add(result_add_file(all, "answer.txt"), "%s%s", text_string(&stack->task),
             text_string(&stack->answers));
}

/* Every variable that a sample of the batch observes is a column. Returns false if a sample has a
 * variable in two states, which no case can. */
static bool as_cases(const evidence *seen, size_t first, const factor_graph *graph, pool *scratch,
                     settle_cases *out) {
    uint32_t *columns = pool_array(scratch, uint32_t, graph->variables),
             *place = pool_array(scratch, uint32_t, graph->variables); /* a column + 1 */
    for (size_t i = seen->first[first]; !scratch->refused && i < seen->first[first + out->count];
         i++)
        if (!place[seen->pairs[i][0]]) {
            columns[out->width++] = seen->pairs[i][0];
            place[seen->pairs[i][0]] = (uint32_t)out->width;
        }
    int32_t *states = pool_array(scratch, int32_t, out->count * out->width);
    if (scratch->refused)
        return false;
    out->columns = columns;
    out->states = memset(states, 0xFF, out->count * out->width * sizeof *states);
    for (size_t row = 0; row < out->count; row++)
        for (size_t i = seen->first[first + row]; i < seen->first[first + row + 1]; i++) {
            int32_t *state = &states[row * out->width + place[seen->pairs[i][0]] - 1];
            if (*state >= 0 && *state != (int32_t)seen->pairs[i][1])
                return false;
            *state = (int32_t)seen->pairs[i][1];
        }
    return true;
}

static bool next_batch(sample_lanes *self, const evidence *seen, settle_error *error) {
    inquiry *question = self->run.question;
    const factor_graph *graph = &question->model->graph;
    const double began = monitor_seconds(self->watch);
    pool scratch = {0};
    self->first = self->end;
    self->end =
        size_min(self->first + case_run_batch_size(&self->run, graph->variables), seen->samples);
    settle_cases cases = {.count = self->end - self->first};
    evidence_copy(graph, NULL, 0, question->observed, NULL);
    self->declined = !as_cases(seen, self->first, graph, &scratch, &cases);
    const bool ok = pool_ok(&scratch, error) &&
                    (self->declined || case_run_try_lanes(&self->run, &cases, self->watch, error));
    pool_free(&scratch);
    self->seconds += monitor_seconds(self->watch) - began;
    return ok;
}

static bool start_part(sample_lanes *self, settle_error *error) {
    const case_batch *batch = &self->run.batch;
    const factor_graph *graph = &self->run.question->model->graph;
    settle_result *part = self->part = result_new(error);
    if (!part)
        return false;
    part->solver = batch->solver;
    part->answer = batch->exact ? ANSWER_EXACT : ANSWER_APPROXIMATE;
    if (batch->cells > 0) {
        result_add(part, ARRAY_LABELS, SETTLE_INT32, graph->variables);
        if (self->run.question->wanted & WANT_PACKED)
            result_add(part, ARRAY_MARGINALS, SETTLE_FLOAT32, batch->cells);
        else
            result_add(part, ARRAY_MARGINALS, SETTLE_FLOAT32, graph->variables, graph->widest);
    }
    return pool_ok(&part->memory, error);
}

static void fill_part(const sample_lanes *self, size_t row) {
    const case_batch *batch = &self->run.batch;
    const factor_graph *graph = &self->run.question->model->graph;
    settle_result *part = self->part;
    const float *posterior = batch->posteriors + row * batch->cells;
    float *marginal = result_data(part, ARRAY_MARGINALS);
    int32_t *labels = result_data(part, ARRAY_LABELS);
    for (uint32_t v = 0; labels && v < graph->variables; v++) {
        labels[v] = 0;
        for (uint32_t k = 0; k < graph->cardinality[v]; k++) {
            marginal[k] = *posterior++;
            labels[v] = marginal[k] > marginal[labels[v]] ? (int32_t)k : labels[v];
        }
        marginal +=
            marginal_stride(settle_result_array(part, ARRAY_MARGINALS), graph->cardinality[v]);
    }
    part->log_z = batch->log_z[row];
    result_set(part, FIELD_ITERATIONS, batch->iterations[row]);
    if (batch->iterations[row] > 0)
        result_set(part, FIELD_UNCONVERGED, 0);
    while (part->file_count > 0)
        pool_release(&part->memory, part->files[--part->file_count]->content.data);
}

bool sample_from_lanes(sample_lanes *self, const evidence *seen, size_t sample,
                       settle_result **part, settle_error *error) {
    const inference_task task = option_task(self->run.question->solver.context.options);
    const case_batch *batch = &self->run.batch;
    if (task != TASK_MAR && task != TASK_PR)
        return true;
    if (sample >= self->end && !next_batch(self, seen, error))
        return false;
    const size_t row = sample - self->first;
    if (self->declined || !batch->answered[row] || isinf(batch->log_z[row]))
        return true;
    if (!self->part && !start_part(self, error))
        return false;
    fill_part(self, row);
    *part = self->part;
    return true;
}

void sample_lanes_finish(sample_lanes *self, sample_stack *stack) {
    settle_result *all = stack->all;
    result_set(all, FIELD_SECONDS_COMPILE,
               fmax(result_number(all, FIELD_SECONDS_COMPILE), 0) +
                   monitor_compile_seconds(self->watch));
    result_set(all, FIELD_SECONDS_SOLVE,
               fmax(result_number(all, FIELD_SECONDS_SOLVE), 0) + self->seconds);
    if (self->watch->halted)
        worsen(all, self->watch->cause);
    result_free(self->part);
    pool_free(&self->run.memory);
}
