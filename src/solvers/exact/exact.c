/* The `exact` solver: a junction tree, if it fits. */

#include "base/numbers.h"
#include "model/factor.h"
#include "model/reduction.h"
#include "solve/solver.h"
#include "solvers/exact/junction.h"

#include <math.h>

/* Above this, even ordering the variables takes seconds, which is too long for an estimate. */
static const uint32_t MOST_EDGES_COSTED = 1U << 20;

static const key exact_keys[] = {
    {"max_gigabytes", KEY_NUMBER, "4", "the most memory for the junction tree's tables, in GiB",
     .min = 1e-9, .max = 30},
    {0},
};

typedef struct {
    reduced_graph reduced;
    inference_task task;
    double max_bytes;
} exact;

/* The entries of all cliques. */
static bool cost(const solver_context *context, double limit, double *operations,
                 settle_error *error) {
    pool scratch = {0};
    reduced_graph reduced;
    elimination order = {.fits = true};
    bool feasible = false;
    bool ok = reduction_start(&reduced, &scratch, context->model, false, error) &&
              reduction_observe(&reduced, &feasible, error);
    if (ok && feasible && reduced.edges > MOST_EDGES_COSTED)
        order.fits = false;
    else if (ok && feasible)
        ok = elimination_best(&order, &scratch, &reduced, (elimination_budget){limit, limit, NULL},
                              error);
    *operations = order.fits ? order.work : INFINITY;
    pool_free(&scratch);
    return ok;
}

static bool refuse(const exact *self, const elimination *order, settle_error *error) {
    const char *bound = order->complete ? "" : "at least ";
    return fail_input(error,
                      "the model is too wide to solve exactly: its junction tree has width %s%u "
                      "and needs %s%s of memory, "
                      "and solver.max_gigabytes allows %s; use solver.kind \"bp\"",
                      bound, order->width, bound, bytes_text(order->stored * sizeof(double)).text,
                      bytes_text(self->max_bytes).text);
}

static bool infer(exact *self, const elimination *order, pool *scratch, monitor *watch,
                  settle_error *error) {
    const reduced_graph *reduced = &self->reduced;
    int32_t *best = NULL;
    settle_result *result = watch->result;
    marginal_set found;
    if (self->task == TASK_MAP) {
        best = pool_array(scratch, int32_t, reduced->variables);
        if (!pool_ok(scratch, error) || !junction_map(reduced, order, best, watch, error))
            return false;
        found.log_z = watch->halted ? -INFINITY : assignment_score(reduced, best);
    } else if (!marginal_set_init(&found, scratch, reduced, result, error) ||
               !junction_marginals(reduced, order, self->task == TASK_PR, &found, watch, error)) {
        return false;
    }
    result->status = watch->halted        ? watch->cause
                     : isinf(found.log_z) ? SETTLE_CONTRADICTION
                                          : SETTLE_CONVERGED;
    if (result->status != SETTLE_CONVERGED)
        return true;
    if (self->task == TASK_MAP)
        return answer_assignment(reduced, best, found.log_z, result, error);
    result_set(result, "log10_z", found.log_z / M_LN10);
    return self->task == TASK_PR || answer_marginals(reduced, &found, result, error);
}

static bool solve(void *state, monitor *watch, bool warm, settle_error *error) {
    (void)warm;
    exact *self = state;
    settle_result *result = watch->result;
    bool feasible = false;
    if (!reduction_observe(&self->reduced, &feasible, error))
        return false;
    result->status = SETTLE_CONTRADICTION;
    result_set(result, "iterations", 0);
    result_set(result, self->task == TASK_MAP ? "log10_score" : "log10_z", -INFINITY);
    result_set_text(result, "answer", "exact");
    if (!feasible)
        return true;

    pool scratch = {0};
    elimination order;
    const elimination_budget budget = {self->max_bytes / sizeof(double), INFINITY, watch};
    bool ok = elimination_best(&order, &scratch, &self->reduced, budget, error) &&
              (watch->halted || order.fits || refuse(self, &order, error));
    if (watch->halted) {
        result->status = watch->cause;
    } else if (ok) {
        result_set(result, "width", order.width);
        ok = infer(self, &order, &scratch, watch, error);
    }
    pool_free(&scratch);
    return ok;
}

static void *plan(const solver_context *context, settle_error *error) {
    exact *self = pool_array(context->memory, exact, 1);
    if (!pool_ok(context->memory, error))
        return NULL;
    self->task = option_task(context->options);
    self->max_bytes = option_number(context->options, "max_gigabytes") * 0x1p30;
    return reduction_start(&self->reduced, context->memory, context->model, false, error) ? self
                                                                                          : NULL;
}

const solver_class exact_solver = {
    .name = "exact",
    .help = "a junction tree",
    .keys = (const key *const[]){solver_keys, task_keys, exact_keys, NULL},
    .models = BIT(MODEL_GRAPH) | BIT(MODEL_GRID),
    .tasks = BIT(TASK_MAR) | BIT(TASK_MAP) | BIT(TASK_PR),
    .extras = WANT_FACTOR_MARGINALS,
    .accuracy = EXACT,
    .cost = cost,
    .plan = plan,
    .solve = solve,
};
