/* Factors in bulk, cases and learning, as a C program has them. */
#include "support/support.h"

#include "base/text.h"

enum { PARENTS = 30, CASES = 100 };
static const double ON = 0.02;

/* The last variable is the OR of the others. */
static settle_model *wide_or(void) {
    uint32_t states[PARENTS + 1], all[PARENTS + 1];
    for (uint32_t v = 0; v <= PARENTS; v++) {
        states[v] = 2;
        all[v] = v;
    }
    settle_model *model = settle_model_new_graph(PARENTS + 1, states, NULL);
    const settle_factors priors = {NULL, PARENTS, 1, all, 1, 2, .values = (double[]){1 - ON, ON}},
                         gate = {"or", 1, PARENTS + 1, .scopes = all};
    assert_true(settle_model_add_factors(model, &priors, NULL));
    assert_true(settle_model_add_factors(model, &gate, NULL));
    return model;
}

/* The child is on in one case of four. */
static settle_cases child_cases(void) {
    static const uint32_t child = PARENTS;
    static int32_t states[CASES];
    for (size_t i = 0; i < CASES; i++)
        states[i] = i % 4 == 0;
    return (settle_cases){CASES, 1, &child, states};
}

static bool count_lines(void *context, const char *rows, size_t bytes, settle_error *error) {
    (void)error;
    for (size_t i = 0; i < bytes; i++)
        *(size_t *)context += rows[i] == '\n';
    return true;
}

static void cases_have_their_closed_form(void **state) {
    settle_model *model = wide_or();
    const settle_cases cases = child_cases();
    const double off = pow(1 - ON, PARENTS);
    for (size_t kind = 0; kind < 2; kind++) {
        settle_solver *solver = solver_with(*state, model, kind ? "bp" : "exact", "seed=1", NULL);
        assert_true(settle_solver_set_cases(solver, &cases, NULL));
        assert_true(settle_solver_ask(solver, (uint32_t[]){7}, 1, NULL));
        const settle_result *result = settle_solve(solver, NULL);
        const float *posterior = settle_result_array(result, "posteriors")->data;
        const double *log10_z = settle_result_array(result, "case_log10_z")->data;
        assert_near(number_of(result, "cases_in_lanes"), CASES, 0, "cases in lanes");
        for (size_t i = 0; i < CASES; i++) {
            assert_near(posterior[2 * i + 1], cases.states[i] * ON / (1 - off), 1e-6, "a parent");
            assert_near(log10_z[i], log10(cases.states[i] ? 1 - off : off), 1e-5, "log10 Z");
        }
        size_t lines = 0;
        settle_solver_set_output(solver, count_lines, &lines);
        assert_null(settle_result_array(settle_solve(solver, NULL), "posteriors"));
        assert_int_equal(lines, CASES + 1);
        settle_solver_free(solver);
    }
    settle_model_free(model);
}

static void a_shared_table_is_learned(void **state) {
    settle_model *model = wide_or();
    const settle_cases cases = child_cases();
    assert_true(settle_model_set_cases(model, &cases, NULL));
    settle_result *result = solved(state, model, "learn", "tolerance=1e-9");
    const settle_array *tables = settle_result_array(result, "tables");
    assert_true(settle_model_set_tables(model, 0, tables->data, tables->shape[0], true, NULL));
    const double *logs = settle_model_tables(model, &(size_t){0});
    assert_near(exp(PARENTS * logs[0]), 0.75, 1e-4, "the chance that the child is off");
    result_free(result);
    settle_model_free(model);
}

static void bad_cases_are_refused(void **state) {
    (void)state;
    settle_model *model = wide_or();
    settle_error error;
    assert_false(settle_model_set_cases(
        model, &(settle_cases){1, 1, (uint32_t[]){0}, (int32_t[]){2}}, &error));
    assert_non_null(strstr(error.message, "state"));
    assert_false(settle_model_set_cases(
        model, &(settle_cases){1, 1, (uint32_t[]){99}, (int32_t[]){0}}, &error));
    assert_non_null(strstr(error.message, "99"));
    settle_model_free(model);
}

/* Where a value lies on the middle between two figures, either will do. */
static void the_figures_of_answers_are_those_of_printf(void **state) {
    (void)state;
    pool scratch = {0};
    text out = {.owner = &scratch};
    for (uint32_t i = 0; i < 200000; i++) {
        const int digits = 7 + (int)(i % 4);
        const double value = (i % 2 ? -1 : 1) *
                             (i % 5 ? random_uniform(1, i) : (double)(1 + i % 1000)) *
                             pow(10, (double)random_below(2, i, 40) - 28);
        char expected[32], neighbour[32];
        snprintf(expected, sizeof expected, "%.*g", digits, value * (1 - 1e-15));
        snprintf(neighbour, sizeof neighbour, "%.*g", digits, value * (1 + 1e-15));
        out.length = 0;
        text_add_figure(&out, value, digits);
        if (!same(text_string(&out), neighbour))
            assert_string_equal(text_string(&out), expected);
    }
    pool_free(&scratch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_have_their_closed_form), cmocka_unit_test(a_shared_table_is_learned),
        cmocka_unit_test(bad_cases_are_refused),
        cmocka_unit_test(the_figures_of_answers_are_those_of_printf)};
    return run_tests_on_device(tests);
}
