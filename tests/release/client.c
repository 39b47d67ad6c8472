/* Calls every function of the release's headers, from the directory above `configs`. */
#include <settle/settle.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static settle_error error;

#define REQUIRE(condition) require((condition), #condition, __LINE__)

static void require(bool holds, const char *condition, int line) {
    if (holds)
        return;
    fprintf(stderr, "client.c:%d: %s failed; the last error: %s\n", line, condition, error.message);
    exit(1);
}

static bool first_marginal_is(const settle_result *result, double expected) {
    const settle_array *marginals = result ? settle_result_array(result, "marginals") : NULL;
    return marginals && marginals->type == SETTLE_FLOAT32 &&
           fabs(*(const float *)marginals->data - expected) < 1e-3;
}

static bool stop_at_once(void *context, const char *line) {
    *(size_t *)context = strlen(line);
    return false;
}

static settle_device *devices(void) {
    settle_device_list *list = settle_device_list_new(&error);
    REQUIRE(list && settle_device_list_at(list, 0)->compute_units > 0);
    settle_device_list_free(list);
    settle_device *device = settle_device_open(NULL, &error);
    REQUIRE(device && settle_device_describe(device)->largest_buffer > 0);

    size_t length = 0;
    REQUIRE(!settle_selftest(device, stop_at_once, &length, &error) && length > 0);
    REQUIRE(!settle_tune(device, "tuned.json", stop_at_once, &length, &error));
    REQUIRE(settle_device_use_profile(device, "profile.json", &error));
    return device;
}

static void a_graph_by_hand(settle_device *device) {
    const double agree[] = {3, 1, 1, 3};
    settle_model *model = settle_model_new_graph(3, (uint32_t[]){2, 2, 2}, &error);
    REQUIRE(model && settle_model_size(model) == 3);
    REQUIRE(settle_model_add_factor(model, (uint32_t[]){0, 1}, 2, agree, 4, &error));
    REQUIRE(settle_model_add_factor(model, (uint32_t[]){1, 2}, 2, agree, 4, &error));
    settle_solver *solver = settle_solver_new(device, model, NULL, &error);
    REQUIRE(solver && settle_solver_request(solver, "messages", &error));
    REQUIRE(first_marginal_is(settle_solve(solver, &error), 0.5));

    /* Evidence stays with the model until it is replaced. */
    REQUIRE(settle_model_set_evidence(model, (int32_t[]){-1, -1, 0}, 3, &error));
    REQUIRE(first_marginal_is(settle_solve_again(solver, &error), 0.625));
    REQUIRE(first_marginal_is(settle_solve(solver, &error), 0.625));
    REQUIRE(settle_model_set_evidence(model, NULL, 0, &error));
    const settle_array lean = {NULL, SETTLE_FLOAT64, 2, {3, 2}, (double[6]){log(4)}};
    REQUIRE(settle_model_set_unaries(model, &lean, &error));
    const settle_result *result = settle_solve(solver, &error);
    REQUIRE(first_marginal_is(result, 0.8));

    REQUIRE(strcmp(settle_status_name(settle_result_status(result)), "converged") == 0);
    REQUIRE(fabs(settle_result_number(result, "log10_z") - log10(80)) < 1e-4);
    REQUIRE(strcmp(settle_result_text(result, "solver"), "bp") == 0);
    REQUIRE(settle_result_number_name(result, 0) && settle_result_array_at(result, 0));
    REQUIRE(!settle_result_warning(result, 0));
    REQUIRE(settle_array_save(settle_result_array(result, "messages"), "messages.npy", &error));
    settle_solver_free(solver);
    settle_model_free(model);
}

static bool until_iteration_3(void *context, const settle_progress *progress) {
    *(const char **)context = progress->measure;
    return progress->iteration < 3;
}

static void a_problem_from_options(settle_device *device) {
    const settle_array field = {NULL, SETTLE_FLOAT32, 2, {2, 2}, (float[]){1, 0, 0, -1}};
    settle_options *problem = settle_options_new("ising", &error);
    REQUIRE(problem && !settle_options_set(problem, "no such key", "1", &error));
    REQUIRE(error.code == SETTLE_ERROR_INPUT);
    REQUIRE(settle_options_set_array(problem, "field", &field, &error));
    settle_model *model = settle_model_new(problem, &error);
    settle_options *exact = model ? settle_solver_options(model, "exact", &error) : NULL;
    REQUIRE(exact && !settle_solver_needs_device(exact));
    settle_solver *solver = settle_solver_new(NULL, model, exact, &error);
    REQUIRE(solver && first_marginal_is(settle_solve(solver, &error), 1 / (1 + exp(-2))));
    settle_solver_free(solver);
    settle_options_free(exact);
    settle_model_free(model);
    settle_options_free(problem);

    problem = settle_options_new("ising", &error);
    settle_options *flood = settle_options_new("bp", &error);
    REQUIRE(settle_options_set(problem, "rows", "30", &error) &&
            settle_options_set(problem, "cols", "30", &error) &&
            settle_options_set(problem, "coupling", "6", &error) &&
            settle_options_set(flood, "schedule", "flood", &error));
    model = settle_model_new(problem, &error);
    solver = settle_solver_new(device, model, flood, &error);
    REQUIRE(solver && settle_solver_needs_device(flood));
    const char *measure = "";
    settle_solver_set_callback(solver, until_iteration_3, &measure);
    const settle_result *result = settle_solve(solver, &error);
    REQUIRE(result && settle_result_status(result) == SETTLE_INTERRUPTED && measure[0]);
    settle_solver_free(solver);
    settle_options_free(flood);
    settle_model_free(model);
    settle_options_free(problem);
}

static bool count_finished(void *context, const settle_event *event) {
    *(size_t *)context += event->kind == SETTLE_EVENT_FINISHED && event->count == 2 &&
                          event->status == SETTLE_CONVERGED && event->label[0] &&
                          settle_result_number(event->result, "log10_z") < 0;
    return true;
}

static void experiments(void) {
    size_t finished = 0, found = 0, expected = 0;
    settle_experiment *experiment = settle_experiment_open("configs/model.json", &error);
    REQUIRE(experiment && settle_experiment_set(experiment, "solver.tolerance", "1e-5", &error));
    REQUIRE(settle_experiment_set_text(experiment, "solver.task", "pr", &error));
    REQUIRE(settle_experiment_flag(experiment, "out", "from_c", &error));
    REQUIRE(settle_experiment_run(experiment, count_finished, &finished, &error) && finished == 2);
    settle_experiment_free(experiment);
    REQUIRE(settle_report("from_c", &found, &expected, &error) && found == 2 && expected == 2);

    experiment =
        settle_experiment_parse("{\"problem\": {\"kind\": \"potts\", \"shape\": [3, 3]}}", &error);
    const char *plan = experiment ? settle_experiment_plan(experiment, &error) : NULL;
    REQUIRE(plan && strstr(plan, "device_bytes"));
    settle_experiment_free(experiment);

    char *keys = settle_reference("text", &error);
    REQUIRE(keys && strstr(keys, "schedule"));
    free(keys);
}

int main(void) {
    REQUIRE(settle_version()[0]);
    settle_device *device = devices();
    a_graph_by_hand(device);
    a_problem_from_options(device);
    settle_device_close(device);
    experiments();
    return 0;
}
