#include "solve/cases.h"

#include "base/numbers.h"

#include <math.h>

enum { BATCH_NUMBERS = 1 << 22, LARGEST_BATCH = 1 << 15 };

static inference_task task_of(const case_run *self) {
    return option_task(self->question->options);
}

static size_t asked_count(const case_run *self) {
    const inquiry *question = self->question;
    return self->counts || task_of(self) == TASK_PR ? 0
           : question->asked                        ? question->asked_count
                                                    : question->model->graph.variables;
}

static uint32_t asked_at(const case_run *self, size_t index) {
    return self->question->asked ? self->question->asked[index] : (uint32_t)index;
}

static size_t cell_count(const case_run *self) {
    const size_t variables = task_of(self) == TASK_MAR ? asked_count(self) : 0;
    size_t cells = 0;
    for (size_t i = 0; i < variables; i++)
        cells += self->question->model->graph.cardinality[asked_at(self, i)];
    return cells;
}

size_t case_run_batch_size(const case_run *self, size_t width) {
    const size_t each = cell_count(self) + asked_count(self) + width + 1;
    return size_max(size_min(BATCH_NUMBERS / each, LARGEST_BATCH), (size_t)2 * FEWEST_IN_LANES);
}

/* The question's own evidence fills the cells that are missing, and adds columns. */
static settle_cases with_evidence(case_run *self, const settle_cases *given) {
    const inquiry *question = self->question;
    const uint32_t variables = question->model->graph.variables;
    uint32_t *columns = pool_array(&self->memory, uint32_t, variables);
    bool *listed = pool_array(&self->memory, bool, variables);
    settle_cases all = {given->count, 0, columns, NULL};
    for (size_t i = 0; listed && columns && i < given->width; i++)
        listed[columns[all.width++] = given->columns[i]] = true;
    for (uint32_t v = 0; listed && columns && v < variables; v++)
        if (!listed[v] && question->observed[v] >= 0)
            columns[all.width++] = v;
    int32_t *state = pool_array(&self->memory, int32_t, all.count * all.width);
    all.states = state;
    for (size_t row = 0; state && row < all.count; row++)
        for (size_t i = 0; i < all.width; i++, state++) {
            *state = i < given->width ? given->states[row * given->width + i] : -1;
            *state = *state < 0 ? question->observed[columns[i]] : *state;
        }
    return all;
}

static bool start_batch(case_run *self, const settle_cases *given, settle_error *error) {
    pool *memory = &self->memory;
    const size_t count = given->count, variables = asked_count(self), cells = cell_count(self);
    pool_free(memory);
    uint32_t *asked = pool_array(memory, uint32_t, variables);
    for (size_t i = 0; asked && i < variables; i++)
        asked[i] = asked_at(self, i);
    self->batch = (case_batch){with_evidence(self, given),
                               asked,
                               variables,
                               cells,
                               pool_array(memory, bool, count),
                               pool_array(memory, float, count *cells),
                               pool_array(memory, double, count),
                               pool_array(memory, uint32_t, count),
                               .counts = NULL};
    if (task_of(self) == TASK_MAP)
        self->labels = pool_array(memory, int32_t, count * variables);
    return pool_ok(memory, error);
}

bool case_run_try_lanes(case_run *self, const settle_cases *cases, monitor *watch,
                        settle_error *error) {
    inquiry *question = self->question;
    case_batch *batch = &self->batch;
    if (!start_batch(self, cases, error))
        return false;
    if (task_of(self) == TASK_MAP ||
        (cases->count < FEWEST_IN_LANES && (self->counts || !self->in_lanes)))
        return true;
    if (!inquiry_pose(question, &batch->cases, error))
        return false;
    if (self->counts)
        batch->counts = question->is_lowered ? pool_array(&self->memory, double,
                                                          graph_entry_count(&question->view.graph))
                                             : self->counts;
    if (!pool_ok(&self->memory, error) ||
        !instance_solve_cases(&question->solver, batch, watch, error))
        return false;
    if (self->counts && question->is_lowered)
        lowering_gather_counts(&question->lowered, batch->counts, self->counts);
    return true;
}

static bool add_counts(case_run *self, const settle_result *result, settle_error *error) {
    const factor_graph *graph = &self->question->model->graph;
    const float *chance = result_data(result, ARRAY_FACTOR_MARGINALS);
    if (!chance)
        return fail_input(error,
                          "the solver %s gave no marginals of the factors, which a gradient is "
                          "made of; the solver bp has them for a model of any width",
                          result->solver);
    for (uint32_t factor = 0; factor < graph->factors; factor++)
        for (size_t i = 0; i < graph_entries(graph, factor); i++)
            self->counts[graph->first_entry[graph->table_of[factor]] + i] += *chance++;
    return true;
}

static bool take_answer(case_run *self, size_t row, const settle_result *result,
                        settle_error *error) {
    const factor_graph *graph = &self->question->model->graph;
    case_batch *batch = &self->batch;
    const float *marginals = result_data(result, ARRAY_MARGINALS);
    const int32_t *labels = result_data(result, ARRAY_LABELS);
    const bool possible = result->status != SETTLE_CONTRADICTION, map = task_of(self) == TASK_MAP;

    batch->answered[row] = true;
    batch->log_z[row] = !possible ? -INFINITY : map ? result->log_score : result->log_z;
    batch->iterations[row] = (uint32_t)fmax(result_number(result, FIELD_ITERATIONS), 0);
    for (size_t i = 0, cell = row * batch->cells; i < batch->asked_count; i++) {
        const size_t v = batch->asked[i];
        for (uint32_t k = 0; !map && k < graph->cardinality[v]; k++)
            batch->posteriors[cell++] = marginals ? marginals[graph->first_state[v] + k] : NAN;
        if (map)
            self->labels[row * batch->asked_count + i] = labels ? labels[v] : -1;
    }
    if (possible && result->status != SETTLE_CONVERGED) {
        self->status = result->status;
        self->unsettled++;
    }
    const bool approximate = possible && result->answer != ANSWER_EXACT;
    const solver_class *class =
        solver_find(self->question->solver.context.shared->table, MODEL_GRAPH, result->solver);
    if (approximate || !self->approximate)
        self->solver = (class ? class : self->question->solver.class)->name;
    self->approximate |= approximate;
    self->error_estimate = fmax(self->error_estimate, result->error_estimate);
    self->in_doubt |= result->in_doubt;
    return !self->counts || !possible || add_counts(self, result, error);
}

/* While the solver takes cases together, or has laid out its messages, the view should keep its
 * shape. Otherwise each case is pruned to what it needs itself. */
static bool answer_alone(case_run *self, size_t row, bool same_view, monitor *watch,
                         settle_error *error) {
    enum { MOST_WARNINGS = 8 };
    inquiry *question = self->question;
    const settle_cases *cases = &self->batch.cases;
    const int32_t *states = cases->states + row * cases->width;
    settle_result *result = result_new(error);
    for (size_t i = 0; i < cases->width; i++)
        question->observed[cases->columns[i]] = states[i];
    bool ok = result && inquiry_pose(question, same_view ? cases : NULL, error);
    for (size_t i = 0; ok && same_view && i < cases->width; i++)
        question->view.graph.observed[cases->columns[i]] = states[i];
    if (ok)
        result->wanted = question->wanted;
    ok = ok && instance_prepare(&question->solver, error) &&
         instance_solve_within(&question->solver, watch, 1, result, false, error) &&
         inquiry_restore(question, result, error);
    if (ok && result->status == SETTLE_TIME_LIMIT)
        monitor_halt(watch, SETTLE_TIME_LIMIT);
    if (ok && !watch->halted && watch->result->warnings.count < MOST_WARNINGS)
        warning_add_all(&watch->result->warnings, &result->warnings);
    ok = ok && (watch->halted || take_answer(self, row, result, error));
    result_free(result);
    return ok;
}

static void add_up(case_run *self) {
    const case_batch *batch = &self->batch;
    for (self->done = 0; self->done < batch->cases.count && batch->answered[self->done];
         self->done++, self->cases++) {
        const double log_z = batch->log_z[self->done];
        if (log_z == -INFINITY && self->impossible++ == 0)
            self->first_impossible = self->cases;
        self->log_z_sum += log_z == -INFINITY ? 0 : log_z;
        self->iterations += batch->iterations[self->done];
    }
}

bool case_run_answer(case_run *self, const settle_cases *cases, monitor *watch,
                     settle_error *error) {
    inquiry *question = self->question;
    const case_batch *batch = &self->batch;
    const size_t bytes = question->model->graph.variables * sizeof *question->observed;
    size_t together = 0;
    question->in_bulk = true;
    bool ok = case_run_try_lanes(self, cases, watch, error);
    const int32_t *evidence = ok ? pool_copy(&self->memory, question->observed, bytes, 1) : NULL;
    ok = ok && pool_ok(&self->memory, error);
    for (size_t row = 0; ok && row < cases->count; row++)
        together += batch->answered[row];
    self->in_lanes += together;
    self->approximate |= together > 0 && !batch->exact;
    self->solver = together > 0 && !self->solver ? batch->solver : self->solver;
    const bool same_view = together > 0 || question->solver.class->factors == COMPACT_FACTORS;
    for (size_t row = 0; ok && row < cases->count && monitor_work_on(watch); row++)
        ok = batch->answered[row] || answer_alone(self, row, same_view, watch, error);
    if (evidence)
        memcpy(question->observed, evidence, bytes);
    question->in_bulk = false;
    if (ok)
        add_up(self);
    return ok;
}

void case_run_report(const case_run *self, const monitor *watch, settle_result *result) {
    result->status = watch->halted      ? watch->cause
                     : self->impossible ? SETTLE_CONTRADICTION
                                        : self->status;
    result->solver = self->solver ? self->solver : self->question->solver.class->name;
    result->answer = self->approximate ? ANSWER_APPROXIMATE : ANSWER_EXACT;
    result_set(result, FIELD_CASES, (double)self->cases);
    result_set(result, FIELD_CASES_IN_LANES, (double)self->in_lanes);
    result_set(result, FIELD_IMPOSSIBLE, (double)self->impossible);
    result_set(result, FIELD_ITERATIONS, self->iterations);
    if (self->error_estimate > 0)
        result->error_estimate = self->error_estimate;
    result->in_doubt = self->in_doubt;
    if (self->impossible > 0)
        result_warn(result,
                    "%zu of the %zu cases cannot occur under this model; the first is case %zu, "
                    "counting from 1",
                    self->impossible, self->cases, self->first_impossible + 1);
    if (self->unsettled > 0)
        result_warn(result, "%zu of the %zu cases did not converge", self->unsettled, self->cases);
    if (watch->halted)
        result_warn(result, "the solve ended after %zu cases", self->cases);
}
