/* One solver under a part of another's budget; and results of any size. */
#include "support/support.h"

static void *plan_nothing(const solver_context *context, settle_error *error) {
    (void)error;
    return context->memory;
}

/* Tells its limit, and asks once whether to go on. */
static bool tell_limit(void *state, monitor *watch, bool warm, settle_error *error) {
    (void)state;
    (void)warm;
    (void)error;
    result_set(watch->result, FIELD_DISTANCE, watch->max_seconds);
    monitor_go_on(watch, 1, "nothing", 0);
    return true;
}

static const solver_class probe = {.name = "probe",
                                   .keys = (const key *const[]){solver_keys, NULL},
                                   .plan = plan_nothing,
                                   .solve = tell_limit};

static double limit_within(monitor *outer, double share) {
    solver_shared shared = {.table = solvers};
    settle_options *options = options_new(probe.name, probe.keys, NULL);
    settle_model *model = model_new(MODEL_GRAPH, NULL);
    settle_result *result = result_new(NULL);
    instance inner;
    instance_init(&inner, &probe, options, model, &shared);
    assert_true(instance_prepare(&inner, NULL) &&
                instance_solve_within(&inner, outer, share, result, false, NULL));
    const double limit = result_number(result, FIELD_DISTANCE);
    instance_forget(&inner);
    result_free(result);
    settle_model_free(model);
    settle_options_free(options);
    return limit;
}

static void an_inner_solver_gets_its_share_of_what_is_left(void **state) {
    (void)state;
    monitor limited = {.max_seconds = 5e6}, unlimited = {0};
    monitor_start(&limited, 1e6);
    monitor_start(&unlimited, 1e6);
    assert_near(limit_within(&limited, 0.25), 2e6, 1e4, "a quarter");
    assert_near(limit_within(&limited, 1), 5e6, 1e-3, "all");
    assert_true(limit_within(&unlimited, 0.25) == 0 && !limited.halted && !unlimited.halted);
}

static bool cancel(void *context, const settle_progress *progress) {
    (void)context;
    (void)progress;
    return false;
}

static void cancelling_halts_the_outer_solver_too(void **state) {
    (void)state;
    monitor outer = {.callback = cancel};
    monitor_start(&outer, 0);
    limit_within(&outer, 0.5);
    assert_true(monitor_interrupted(&outer));
}

static void a_result_holds_any_number_of_things(void **state) {
    (void)state;
    static const char *const columns[] = {"only", NULL};
    settle_result *result = result_new(NULL);
    text *first = result_add_file(result, "first");
    for (size_t i = 0; i < 200; i++) {
        const char *name = pool_format(&result->memory, "thing %zu", i);

        assert_non_null(result_add(result, name, SETTLE_INT32, 1));
        result_table_named(result, name, columns);
        result_add_file(result, name);
    }
    text_add(first, "still here");
    assert_string_equal(settle_result_text(result, "first"), "still here");
    assert_true(settle_result_table_at(result, 199) && settle_result_array_at(result, 199));
    result_free(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inner_solver_gets_its_share_of_what_is_left),
        cmocka_unit_test(cancelling_halts_the_outer_solver_too),
        cmocka_unit_test(a_result_holds_any_number_of_things),
    };
    cmocka_set_test_filter(getenv("SETTLE_TEST"));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
