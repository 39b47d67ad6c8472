/* Time limits, by a clock that gains a second each time it is read. A limit then falls at the same
 * place in the work on any machine. */
#include "support/support.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name
double __wrap_clock_now(void);
double __wrap_clock_now(void) {
    static _Atomic unsigned readings;
    return readings++;
}

static void check_stopped_at_once(void **state, recipe plan, const char *kind, const char *keys) {
    settle_model *model = make(plan);
    settle_result *result = solved(state, model, kind, "%s,max_seconds=0.5", keys);
    assert_int_equal(settle_result_status(result), SETTLE_TIME_LIMIT);
    assert_near(number_of(result, "iterations"), 0, 0, kind);
    assert_false(settle_result_number(result, "products") > 0);
    result_free(result);
    settle_model_free(model);
}

static void a_limit_ends_the_work_before_the_first_iteration(void **state) {
    check_stopped_at_once(state, (recipe){SYNTHETIC_ISING, 100, 100, .strength = 1}, "exact",
                          "seed=1");
    check_stopped_at_once(state, (recipe){SYNTHETIC_IMAGE, 16, 16, 3, .strength = 0.1}, "clm",
                          "method=aclm");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_ends_the_work_before_the_first_iteration),
    };
    return run_tests_on_device(tests);
}
