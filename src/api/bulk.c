#include "api/bulk.h"

#include "api/finish.h"
#include "api/sample_stack.h"
#include "io/models/case_reader.h"
#include "problems/inference/named_answer.h"
#include "solve/likelihood.h"

#include <math.h>

typedef struct {
    pool memory;
    case_reader reader;
    case_run run;
    case_output *output;
    sample_stack stack;
    text rows, posteriors, labels, logs; /* the last three are arrays, as they grow */
} bulk;

static bool pass_on_rows(bulk *self, bool first, settle_error *error) {
    case_output *output = self->output;
    output->has_written = true;
    self->rows.length = 0;
    if (first)
        write_case_heading(&self->run, &self->rows);
    write_case_rows(&self->run, &self->rows);
    return pool_ok(&self->memory, error) &&
           output->write(output->context, text_string(&self->rows), self->rows.length, error);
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

static bool answer_batches(bulk *self, monitor *watch, settle_error *error) {
    const inquiry *posed = self->run.posed;
    const settle_cases *batch = &self->reader.batch;
    if (!cases_open(&self->reader, &self->memory, &posed->model->graph, &posed->question, error))
        return false;
    const size_t most = case_run_batch_size(&self->run, batch->width);
    for (bool first = true; first || (batch->count == most && !watch->halted); first = false) {
        monitor_go_on(watch, self->run.cases, "cases", (double)self->run.cases);
        if (!cases_next(&self->reader, most, error) ||
            !case_run_answer(&self->run, batch, watch, error))
            return false;
        if (!self->run.each.take &&
            !(self->output->write ? pass_on_rows(self, first, error) : keep_rows(self, error)))
            return false;
    }
    return true;
}

static bool answer_cases(bulk *self, monitor *watch, settle_error *error) {
    const inquiry *posed = self->run.posed;
    if (option_task(posed->options) > TASK_PR)
        return fail_input(error, "cases go with the tasks mar, map and pr, not \"%s\"",
                          option_text(posed->options, "task"));
    if (posed->question.wanted & WANT_EXTRAS)
        return fail_input(error, "with cases, only the gradient can be saved");
    self->rows = self->posteriors = self->labels = self->logs = (text){.owner = &self->memory};
    if (!answer_batches(self, watch, error))
        return false;
    case_run_report(&self->run, watch, watch->result);
    if (!self->output->write)
        add_arrays(self, watch->result);
    return true;
}

static bool take_sample(void *context, settle_result *result, settle_error *error) {
    bulk *self = context;
    if (!finish_result(self->run.posed, result, error))
        return false;
    sample_stack_add(&self->stack, result);
    return true;
}

/* The model holds the first sample as its evidence, which is no part of the others. */
static bool answer_samples(bulk *self, bool warm, monitor *watch, settle_error *error) {
    question *asked = &self->run.posed->question;
    const size_t samples = asked->seen.samples.count;
    if (asked->asked.variables)
        return fail_input(error,
                          "an evidence file of several samples is answered for all variables; "
                          "to ask about some, give the samples as cases");
    asked->seen.observed = self->run.posed->nothing;
    self->stack = sample_stack_start(watch->result, samples);
    self->run.each = (case_taker){take_sample, self, samples, warm};
    if (!answer_batches(self, watch, error))
        return false;
    sample_stack_finish(&self->stack, watch);
    return true;
}

static bool add_all_cases(likelihood *found, pool *scratch, monitor *watch, settle_error *error) {
    case_reader reader;
    const inquiry *posed = found->data.posed;
    bool ok = cases_open(&reader, scratch, &posed->model->graph, &posed->question, error);
    do
        ok = ok &&
             cases_next(&reader, case_run_batch_size(&found->data, reader.batch.width), error) &&
             likelihood_add(found, &reader.batch, watch, error);
    while (ok && reader.batch.count > 0 &&
           monitor_go_on(watch, found->data.cases, "cases", (double)found->data.cases));
    return ok;
}

static void add_gradients(const likelihood *found, bool has_cases, settle_result *result) {
    const settle_model *model = found->data.posed->model;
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

static bool answer_gradient(inquiry *posed, monitor *watch, settle_error *error) {
    const bool has_cases = question_has_cases(&posed->question);
    pool scratch = {0};
    likelihood found;
    settle_result *result = watch->result;
    const bool ok = likelihood_init(&found, &scratch, posed, error) &&
                    likelihood_normalise(&found, !has_cases, watch, error) &&
                    (!has_cases || add_all_cases(&found, &scratch, watch, error));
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
        add_gradients(&found, has_cases, result);
    pool_free(&scratch);
    return ok;
}

bool answer_in_bulk(inquiry *posed, case_output *output, bool warm, monitor *watch,
                    settle_error *error) {
    const question *asked = &posed->question;
    const bool wants_gradient = asked->wanted & WANT_GRADIENT;
    if (question_has_samples(asked) && (question_has_cases(asked) || wants_gradient))
        return fail_input(error,
                          "cases and gradients cannot join an evidence file of several samples");
    bulk self = {.run = {posed}, .output = output};
    monitor_start(watch, posed->solver.plan_seconds);
    posed->solver.plan_seconds = 0;
    const bool ok = wants_gradient                ? answer_gradient(posed, watch, error)
                    : question_has_samples(asked) ? answer_samples(&self, warm, watch, error)
                                                  : answer_cases(&self, watch, error);
    result_set(watch->result, FIELD_SECONDS_COMPILE, monitor_compile_seconds(watch));
    result_set(watch->result, FIELD_SECONDS_SOLVE, monitor_seconds(watch));
    pool_free(&self.run.memory);
    pool_free(&self.memory);
    return ok && pool_ok(&watch->result->memory, error);
}
