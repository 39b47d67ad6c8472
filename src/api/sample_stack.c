#include "api/sample_stack.h"

#include "base/numbers.h"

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
    static const field_id summed[] = {FIELD_ITERATIONS, FIELD_UNCONVERGED, FIELD_UPDATES};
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

void sample_stack_finish(sample_stack *stack, const monitor *watch) {
    settle_result *all = stack->all;
    if (watch->halted)
        worsen(all, watch->cause);
    if (stack->impossible > 0)
        result_warn(all, "sample %zu of the evidence (from 0) is impossible, and its answer is nan",
                    stack->first_impossible);
    if (stack->impossible > 1)
        result_warn(all, "%zu samples are impossible in all", stack->impossible);
    if (stack->done < stack->samples)
        result_warn(all, "the solve ended after %zu of %zu samples; the others' answers are nan",
                    stack->done, stack->samples);
    for (size_t sample = stack->done; sample < stack->samples; sample++)
        text_add(&stack->answers, "nan\n");
    text_add(result_add_file(all, "answer.txt"), "%s%s", text_string(&stack->task),
             text_string(&stack->answers));
}
