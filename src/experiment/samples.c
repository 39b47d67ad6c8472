#include "experiment/samples.h"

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

static void stack(settle_result *all, const settle_result *part, size_t sample, size_t samples) {
    static const char *const columns[] = {"sample",  "converged",   "iterations", "unconverged",
                                          "log10_z", "log10_score", NULL};
    static const char *const summed[] = {"iterations", "unconverged", "updates", "seconds.compile",
                                         "seconds.solve"};
    double row[COUNT_OF(columns)] = {(double)sample, part->status == SETTLE_CONVERGED};
    for (size_t i = 2; columns[i]; i++)
        row[i] = settle_result_number(part, columns[i]);
    result_table *table = result_table_named(all, "samples", columns);
    table->in_summary = true;
    result_add_row(all, table, row);

    if (part->status > all->status)
        all->status = part->status;
    if (part->status == SETTLE_CONTRADICTION)
        result_warn(all, "sample %zu of the evidence (from 0) is impossible, and its answer is nan",
                    sample);
    warning_add_all(&all->warnings, &part->warnings);
    for (size_t i = 0; i < part->field_count; i++)
        if (part->fields[i].text)
            result_set_text(all, part->fields[i].name, part->fields[i].text);
    for (size_t i = 0; i < COUNT_OF(summed); i++)
        result_set(all, summed[i],
                   fmax(settle_result_number(all, summed[i]), 0) +
                       fmax(settle_result_number(part, summed[i]), 0));
    for (size_t i = 0; i < part->array_count; i++)
        stack_array(all, &part->arrays[i], sample, samples);
}

/* The task's name once, then a line for each sample. */
static void stack_answer(text *name, text *lines, const char *answer) {
    const char *line = answer ? strchr(answer, '\n') + 1 : "nan\n";
    if (answer && name->length == 0)
        text_append(name, answer, (size_t)(line - answer));
    text_add(lines, "%s", line);
}

settle_result *solve_samples(settle_solver *solver, settle_model *model, settle_error *error) {
    if (model->samples == 1)
        return settle_solve(solver, error) ? solver_take_result(solver) : NULL;
    settle_result *all = result_new(error);
    if (!all)
        return NULL;
    text *answer = result_add_file(all, "answer.txt"), lines = {.owner = &all->memory};
    bool ok = true;
    for (size_t sample = 0; ok && sample < model->samples && all->status != SETTLE_INTERRUPTED;
         sample++) {
        model->problem->choose_sample(model, sample);
        const settle_result *part = settle_solve(solver, error);
        ok = part != NULL;
        if (!ok)
            break;
        stack(all, part, sample, model->samples);
        stack_answer(answer, &lines, settle_result_text(part, "answer.txt"));
        if (sample == 0 && settle_result_text(part, "model.uai"))
            text_add(result_add_file(all, "model.uai"), "%s",
                     settle_result_text(part, "model.uai"));
    }
    text_append(answer, text_string(&lines), lines.length);
    if (ok && pool_ok(&all->memory, error))
        return all;
    result_free(all);
    return NULL;
}
