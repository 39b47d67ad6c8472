#include "api/bulk.h"

#include "io/models/case_reader.h"
#include "problems/inference/named_answer.h"
#include "solve/likelihood.h"

#include <math.h>

typedef struct {
    pool memory;
    case_reader reader;
    case_run run;
    text rows, posteriors, labels, logs; /* the last three are arrays, as they grow */
} bulk;

static bool pass_on_rows(bulk *self, bool first, case_output output, settle_error *error) {
    self->rows.length = 0;
    if (first)
        write_case_heading(&self->run, &self->rows);
    write_case_rows(&self->run, &self->rows);
    return pool_ok(&self->memory, error) &&
           output.write(output.context, text_string(&self->rows), self->rows.length, error);
}

static bool keep_rows(bulk *self, settle_error *error) {
    const case_run *run = &self->run;
    const case_batch *batch = &run->batch;
    text_append(&self->posteriors, batch->posteriors, run->done * batch->cells * sizeof(float));
    if (run->labels)
        text_append(&self->labels, run->labels, run->done * batch->asked_count * sizeof(int32_t));
    for (size_t row = 0; row < run->done; row++)
        text_append(&self->logs, &(double){batch->log_z[row] / M_LN10}, sizeof(double));
    return pool_ok(&self->memory, error);
}

static void add_arrays(const bulk *self, settle_result *result) {
    const case_run *run = &self->run;
    const case_batch *batch = &run->batch;
    const settle_array arrays[] = {
        run->labels ? (settle_array){ARRAY_LABELS,
                                     SETTLE_INT32,
                                     2,
                                     {run->cases, batch->asked_count},
                                     self->labels.data}
                    : (settle_array){ARRAY_POSTERIORS,
                                     SETTLE_FLOAT32,
                                     2,
                                     {run->cases, batch->cells},
                                     self->posteriors.data},
        {run->labels ? ARRAY_CASE_LOG10_SCORE : ARRAY_CASE_LOG10_Z,
         SETTLE_FLOAT64,
         1,
         {run->cases},
         (void *)text_string(&self->logs)},
        {ARRAY_ASKED, SETTLE_INT32, 1, {batch->asked_count}, (void *)batch->asked}};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        result_copy_array(result, &arrays[i]);
}

static bool answer_batches(bulk *self, case_output output, monitor *watch, settle_error *error) {
    const settle_cases *batch = &self->reader.batch;
    const size_t most = case_run_batch_size(&self->run, batch->width);
    for (bool first = true; first || (batch->count == most && !watch->halted); first = false) {
        monitor_go_on(watch, self->run.cases, "cases", (double)self->run.cases);
        if (!cases_next(&self->reader, most, error) ||
            !case_run_answer(&self->run, batch, watch, error) ||
            !(output.write ? pass_on_rows(self, first, output, error) : keep_rows(self, error)))
            return false;
    }
    return true;
}

bool answer_cases(inquiry *question, const settle_model *source, case_output output, monitor *watch,
                  settle_error *error) {
    const settle_options *options = question->options;
    bulk self = {.run = {question}};
    if (option_task(options) > TASK_PR)
        return fail_input(error, "cases go with the tasks mar, map and pr, not \"%s\"",
                          option_text(options, "task"));
    if (question->wanted & ~(unsigned)(WANT_PICTURES | WANT_PACKED))
        return fail_input(error, "with cases, only the gradient can be saved");
    self.rows = self.posteriors = self.labels = self.logs = (text){.owner = &self.memory};
    const bool ok = cases_open(&self.reader, &self.memory, source, error) &&
                    answer_batches(&self, output, watch, error);
    if (ok)
        case_run_report(&self.run, watch, watch->result);
    if (ok && !output.write)
        add_arrays(&self, watch->result);
    pool_free(&self.run.memory);
    pool_free(&self.memory);
    return ok;
}

static bool add_all_cases(likelihood *found, const settle_model *source, pool *scratch,
                          monitor *watch, settle_error *error) {
    case_reader reader;
    bool ok = cases_open(&reader, scratch, source, error);
    do
        ok = ok &&
             cases_next(&reader, case_run_batch_size(&found->data, reader.batch.width), error) &&
             likelihood_add(found, &reader.batch, watch, error);
    while (ok && reader.batch.count > 0 &&
           monitor_go_on(watch, found->data.cases, "cases", (double)found->data.cases));
    return ok;
}

static void add_gradients(const likelihood *found, bool has_cases, settle_result *result) {
    const settle_model *model = found->data.question->model;
    const size_t entries = graph_entry_count(&model->graph);
    double *of_z = result_add(result, ARRAY_LOG_Z_GRADIENT, SETTLE_FLOAT64, entries),
           *of_cases =
               has_cases ? result_add(result, ARRAY_GRADIENT, SETTLE_FLOAT64, entries) : NULL;
    for (size_t i = 0; of_z && i < entries; i++)
        of_z[i] = model->beta * found->chances[i];
    for (size_t i = 0; of_cases && i < entries; i++)
        of_cases[i] = likelihood_slope(found, i);
    result_set(result, FIELD_NATURAL_LOG_Z, found->model.log_z_sum);
    if (has_cases)
        result_set(result, FIELD_LOG_LIKELIHOOD,
                   found->data.impossible ? -INFINITY : likelihood_log(found));
}

bool answer_gradient(inquiry *question, const settle_model *source, monitor *watch,
                     settle_error *error) {
    pool scratch = {0};
    likelihood found;
    settle_result *result = watch->result;
    const bool ok = likelihood_init(&found, &scratch, question, error) &&
                    likelihood_normalise(&found, !source->has_cases, watch, error) &&
                    (!source->has_cases || add_all_cases(&found, source, &scratch, watch, error));
    if (ok) {
        found.data.approximate |= found.model.approximate;
        found.data.solver =
            found.model.approximate || !found.data.solver ? found.model.solver : found.data.solver;
        found.data.status = found.model.status ? found.model.status : found.data.status;
        case_run_report(&found.data, watch, result);
    }
    if (ok && found.model.impossible)
        result->status = SETTLE_CONTRADICTION;
    else if (ok && !watch->halted)
        add_gradients(&found, source->has_cases, result);
    pool_free(&scratch);
    return ok;
}
