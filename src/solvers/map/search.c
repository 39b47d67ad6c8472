#include "solvers/map/search.h"

#include "base/random.h"
#include "solve/answer.h"
#include "solve/effort.h"
#include "views/reduction.h"

static const char *const trace_columns[] = {"iteration", "seconds", "log10_score", "log10_bound",
                                            NULL};

bool search_plan(map_search *self, const solver_context *context, settle_error *error) {
    const settle_model *model = context->model;
    const size_t variables = settle_model_size(model);
    *self = (map_search){context, .labels = pool_array(context->memory, int32_t, variables),
                         .trial = pool_array(context->memory, int32_t, variables)};
    if (model->kind == MODEL_GRID)
        self->of_grid = landscape_of_grid(&model->grid, model->beta, context->memory);
    return pool_ok(context->memory, error);
}

bool search_lower(map_search *self, settle_error *error) {
    const solver_context *context = self->context;
    bool feasible = false;
    if (self->land.reduced)
        return true;
    if ((!self->reduced.graph &&
         !reduction_start(&self->reduced, context->memory, context->model, false, error)) ||
        !reduction_observe(&self->reduced, &feasible, error))
        return false;
    self->land = landscape_of_graph(&self->reduced);
    self->bound = feasible ? self->bound : -INFINITY;
    return true;
}

bool search_begin(map_search *self, monitor *watch, settle_error *error) {
    const solver_context *context = self->context;
    self->watch = watch;
    self->land = self->of_grid;
    self->score = -INFINITY;
    self->bound = INFINITY;
    self->finder = NULL;
    self->budget = effort_budget(context);
    self->spent = self->iterations = 0;
    self->tolerance = option_number(context->options, "tolerance");
    self->seed = seed_bits(option_number(context->options, "seed"));
    if (context->model->kind != MODEL_GRID && !search_lower(self, error))
        return false;
    self->range = land_range(&self->land);
    self->bound = fmin(self->bound, self->range.best);
    return true;
}

bool search_offer(map_search *self, const char *finder) {
    const double score = land_score(&self->land, self->trial);
    if (!(score > self->score))
        return false;
    if (!(score < self->score + search_rounding(self)))
        self->finder = finder;
    self->score = score;
    memcpy(self->labels, self->trial, self->land.variables * sizeof *self->labels);
    return true;
}

void search_prove(map_search *self, double bound, const char *prover) {
    const bool was_open = !search_is_proved(self);
    self->bound = fmin(self->bound, bound);
    if (was_open && search_is_proved(self))
        self->finder = prover;
}

double search_rounding(const map_search *self) {
    return isinf(self->score)
               ? 0
               : 1e-15 * (16 + sqrt(self->land.variables + (double)self->land.factors)) *
                     (fabs(self->score) + fabs(self->range.best));
}

bool search_is_proved(const map_search *self) {
    return self->bound <= self->score + search_rounding(self);
}

bool search_is_close(const map_search *self, double gap) {
    return isfinite(self->score) && gap <= self->tolerance * (self->range.best - self->score);
}

/* Neither column ever turns back. */
static void trace(map_search *self, double score, double bound, bool last) {
    const settle_table *so_far =
        result_table_named(self->watch->result, TABLE_TRACE, trace_columns);
    double row[] = {self->iterations, monitor_seconds(self->watch), score / M_LN10, bound / M_LN10};
    if (so_far->rows > 0 && !last) {
        const double *before = so_far->cells + (so_far->rows - 1) * so_far->width;
        row[2] = fmax(row[2], before[2]);
        row[3] = fmin(row[3], before[3]);
    }
    monitor_trace(self->watch, trace_columns, row, last);
}

void search_trace(map_search *self, double score, double bound) {
    trace(self, fmax(score, self->score), fmin(bound, self->bound), false);
}

bool search_go_on(map_search *self, double limit) {
    return !search_is_proved(self) && self->iterations < self->watch->max_iterations &&
           self->spent < limit &&
           monitor_go_on(self->watch, self->iterations, "log10_score", self->score / M_LN10);
}

bool search_step(map_search *self, uint32_t iterations, double work, double limit) {
    self->iterations += iterations;
    self->spent += work;
    search_trace(self, self->score, fmax(self->bound, self->score));
    return search_go_on(self, limit);
}

static settle_status status_of(const map_search *self) {
    if (search_is_proved(self))
        return isinf(self->score) ? SETTLE_CONTRADICTION : SETTLE_CONVERGED;
    if (self->watch->halted)
        return self->watch->cause;
    if (self->iterations >= self->watch->max_iterations)
        return SETTLE_ITERATION_LIMIT;
    return isinf(self->score) ? SETTLE_NONE_FOUND : SETTLE_CONVERGED;
}

bool search_end(map_search *self, settle_error *error) {
    const settle_model *model = self->context->model;
    settle_result *result = self->watch->result;
    const bool proved = search_is_proved(self);
    const double bound = proved ? self->score : self->bound + search_rounding(self);
    trace(self, self->score, bound, true);
    result->status = status_of(self);
    result_set(result, FIELD_ITERATIONS, self->iterations);
    result->answer = proved ? ANSWER_EXACT : ANSWER_APPROXIMATE;
    answer_score(result, self->score, bound);
    if (isinf(self->score))
        return true;
    int32_t *labels = model->kind == MODEL_GRID
                          ? answer_by_site(result, &model->grid, ARRAY_LABELS, SETTLE_INT32, 0)
                          : result_add(result, ARRAY_LABELS, SETTLE_INT32, self->land.variables);
    if (labels)
        memcpy(labels, self->labels, self->land.variables * sizeof *labels);
    return pool_ok(&result->memory, error);
}
