/* Solves a chain of three variables, and again with the last one observed.
 *
 *     cc marginals.c $(pkg-config --cflags --libs settle) */
#include <settle/settle.h>

#include <stdio.h>

static bool show(const settle_result *result) {
    if (!result)
        return false;
    const float *marginals = (const float *)settle_result_array(result, "marginals")->data;
    printf("%s: p(x0 = 0) = %.3f\n", settle_status_name(settle_result_status(result)),
           marginals[0]);
    return true;
}

int main(void) {
    const uint32_t states[] = {2, 2, 2}, first[] = {0, 1}, second[] = {1, 2};
    const double agree[] = {3, 1, 1, 3};
    const int32_t evidence[] = {-1, -1, 0};

    settle_error error;
    settle_device *device = settle_device_open(NULL, &error);
    settle_model *model = device ? settle_model_new_graph(3, states, &error) : NULL;
    settle_options *options = model ? settle_options_new("bp", &error) : NULL;
    bool ok = options && settle_options_set(options, "schedule", "partition", &error) &&
              settle_model_add_factor(model, first, 2, agree, 4, &error) &&
              settle_model_add_factor(model, second, 2, agree, 4, &error);
    settle_solver *solver = ok ? settle_solver_new(device, model, options, &error) : NULL;
    ok = solver && show(settle_solve(solver, &error)) &&
         settle_model_set_evidence(model, evidence, 3, &error) &&
         show(settle_solve_again(solver, &error));
    if (!ok)
        fprintf(stderr, "%s\n", error.message);

    settle_solver_free(solver);
    settle_options_free(options);
    settle_model_free(model);
    settle_device_close(device);
    return !ok;
}
