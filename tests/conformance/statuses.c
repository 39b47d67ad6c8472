/* The ways in which a solve ends without a full answer. */
#include "conformance/checks.h"

void check_impossible_evidence(const subject *one) {
    settle_model *model = settle_model_new_graph(2, (uint32_t[]){2, 2}, NULL);
    add_factor_to(model, (uint32_t[]){0, 1}, 2, (double[]){1, 0, 0, 1}, 4);
    assert_true(settle_model_set_evidence(model, (int32_t[]){0, 1}, 2, NULL));
    settle_result *result =
        answer_of(one, model, does_task(one, TASK_MAR) ? "task=mar" : "task=map");
    assert_int_equal(result->status, SETTLE_CONTRADICTION);
    assert_null(result_data(result, "labels"));
    result_free(result);
    settle_model_free(model);
}

static bool cancel(void *asked, const settle_progress *progress) {
    (void)progress;
    *(bool *)asked = true;
    return false;
}

/* No iterative method settles this in one step. An exact one may be done before it asks. */
void check_limits(const subject *one) {
    if (!does_task(one, TASK_MAR))
        return;
    settle_model *model = make((recipe){SYNTHETIC_GRAPH, 10, 20, 2, .strength = 1});
    settle_result *limited = answer_of(one, model, "max_iterations=1");
    const bool iterates = number_of(limited, "iterations") > 0;
    assert_true(number_of(limited, "iterations") <= 1);
    assert_int_equal(limited->status, iterates ? SETTLE_ITERATION_LIMIT : SETTLE_CONVERGED);

    bool asked = false;
    settle_solver *solver = solver_with(*one->device, model, one->class->name, one->variant, NULL);
    settle_solver_set_callback(solver, cancel, &asked);
    const settle_status status = settle_result_status(settle_solve(solver, NULL));
    assert_true(asked ? status == SETTLE_INTERRUPTED : !iterates);
    settle_solver_free(solver);
    result_free(limited);
    settle_model_free(model);
}
