#include "support.h"

const char *const every_schedule[] = {"auto",       "flood", "sweep",  "partition", "color_extract",
                                      "color_wave", "rnbp",  "splash", "residual",  NULL};

void check_near(double value, double expected, double allowed, const char *what, const char *file,
                int line) {
    if (fabs(value - expected) <= allowed)
        return;
    print_error("%s: %.9g is not within %g of %.9g\n", what, value, allowed, expected);
    _fail(file, line);
}

int open_device(void **state) {
    settle_error error;
    *state = settle_device_open(NULL, &error);
    if (!*state)
        print_error("%s\n", error.message);
    return *state ? 0 : -1;
}

int close_device(void **state) {
    settle_device_close(*state);
    return 0;
}

settle_model *make(recipe plan) {
    settle_error error;
    settle_model *model = synthetic_model(plan, &error);
    if (!model) {
        fail_msg("%s", error.message);
        abort();
    }
    return model;
}

settle_result *solved(void **state, const settle_model *model, const char *kind,
                      const char *settings, ...) {
    char formatted[512];
    va_list arguments;
    va_start(arguments, settings);
    vsnprintf(formatted, sizeof formatted, settings, arguments);
    va_end(arguments);
    settle_error error;
    settle_solver *solver = solver_with(*state, model, kind, formatted, &error);
    if (solver && kind && same(kind, "bp"))
        settle_solver_request(solver, "messages", &error);
    if (!solver || !settle_solve(solver, &error)) {
        fail_msg("%s: %s", formatted, error.message);
        abort();
    }
    settle_result *result = solver_take_result(solver);
    settle_solver_free(solver);
    return result;
}

double number_of(const settle_result *result, const char *name) {
    return settle_result_number(result, name);
}

double marginal_gap(const settle_result *a, const settle_result *b) {
    const float *first = result_data(a, "marginals"), *second = result_data(b, "marginals");
    double gap = 0;
    for (size_t i = 0; i < array_items(settle_result_array(a, "marginals")) && !isnan(gap); i++)
        gap = fabsf(first[i] - second[i]) <= gap ? gap : fabsf(first[i] - second[i]);
    return gap;
}
