/* Public calls, and ways to use them, that neither the command nor Python reaches. */
#include "support/support.h"

#include <string.h>
#include <unistd.h>

static bool stop_at_once(void *lines, const char *line) {
    *(size_t *)lines += line[0] != '\0';
    return false;
}

static void a_callback_stops_the_self_test_and_the_tuner(void **state) {
    size_t lines = 0;
    assert_false(settle_selftest(*state, stop_at_once, &lines, NULL));
    assert_int_equal(lines, 1);
    assert_false(settle_tune(*state, "profile.json", stop_at_once, &lines, NULL));
    assert_int_equal(lines, 2);
    assert_int_not_equal(access("profile.json", F_OK), 0);
}

static void a_report_counts_the_runs_that_are_there(void **state) {
    (void)state;
    settle_experiment *experiment = settle_experiment_parse(
        "{\"problem\": {\"kind\": \"potts\", \"shape\": [3, 3]}, \"repeat\": 3}", NULL);
    assert_true(settle_experiment_flag(experiment, "out", "part", NULL));
    assert_true(settle_experiment_flag(experiment, "shard", "1/2", NULL));
    assert_true(settle_experiment_run(experiment, NULL, NULL, NULL));
    settle_experiment_free(experiment);
    size_t found = 0, expected = 0;
    assert_true(settle_report("part", &found, &expected, NULL));
    assert_int_equal(found, 2);
    assert_int_equal(expected, 3);
}

static void a_result_lists_its_numbers(void **state) {
    settle_model *model = random_model(1, 0, false);
    settle_solver *solver = solver_with(*state, model, "exact", "task=pr", NULL);
    const settle_result *result = settle_solve(solver, NULL);
    size_t listed = 0;
    for (size_t i = 0; settle_result_number_name(result, i); i++)
        listed += strcmp(settle_result_number_name(result, i), "log10_z") == 0;
    assert_int_equal(listed, 1);
    settle_solver_free(solver);
    settle_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_stops_the_self_test_and_the_tuner),
        cmocka_unit_test(a_report_counts_the_runs_that_are_there),
        cmocka_unit_test(a_result_lists_its_numbers)};
    return run_tests_on_device(tests);
}
