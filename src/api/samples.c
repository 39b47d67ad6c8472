#include "api/samples.h"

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
    static const char *const summed[] = {"iterations", "unconverged", "updates", "seconds.compile",
                                         "seconds.solve"};
    double row[COUNT_OF(columns)] = {(double)sample, part->status == SETTLE_CONVERGED};
    for (size_t i = 2; columns[i]; i++)
        row[i] = settle_result_number(part, columns[i]);
    settle_table *table = result_table_named(all, "samples", columns);
    result_add_row(all, table, row);
    for (size_t i = 0; i < COUNT_OF(summed); i++)
        if (!isnan(settle_result_number(part, summed[i])))
            result_set(all, summed[i],
                       fmax(settle_result_number(all, summed[i]), 0) +
                           fmax(settle_result_number(part, summed[i]), 0));
}

/* The worst sample's stand for all. */
static void stack_estimates(settle_result *all, const settle_result *part) {
    static const char *const names[] = {"error_estimate", "in_doubt", "gap"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!isnan(settle_result_number(part, names[i])))
            result_set(
                all, names[i],
                fmax(settle_result_number(all, names[i]), settle_result_number(part, names[i])));
}

static void stack_texts(sample_stack *stack, const settle_result *part) {
    settle_result *all = stack->all;
    for (size_t f = 0; f < part->field_count; f++) {
        const result_field *field = &part->fields[f];
        const char *earlier = settle_result_text(all, field->name);
        if (field->text && !(earlier && same(earlier, "approximate")))
            result_set_text(all, field->name, field->text);
    }
    if (stack->done == 0 && settle_result_text(part, "model.uai"))
        text_add(result_add_file(all, "model.uai"), "%s", settle_result_text(part, "model.uai"));
    const char *answer = settle_result_text(part, "answer.txt");
    const char *line = answer ? strchr(answer, '\n') + 1 : "nan\n";
    if (answer && stack->task.length == 0)
        text_append(&stack->task, answer, (size_t)(line - answer));
    text_add(&stack->answers, "%s", line);
}

void sample_stack_add(sample_stack *stack, const settle_result *part) {
    settle_result *all = stack->all;
    stack->task.owner = stack->answers.owner = &all->memory;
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
