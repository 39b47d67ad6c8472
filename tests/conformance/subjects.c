#include "conformance/subjects.h"

/* `auto` has the keys of the other rows. It would solve every small graph exactly, if it were let.
 */
static const char *const *variants_of(const solver_class *class, model_kind kind) {
    static const char *const plain[] = {"seed=1", NULL}, *const narrow[] = {
                                                             "seed=1", "max_width=1,effort=0.02",
                                                             NULL};
    if (class->variants)
        return class->variants;
    return !class->keys && (kind == MODEL_GRAPH || kind == MODEL_GRID) ? narrow : plain;
}

static void for_each(void **device, model_kind kind, bool learns, subject_check check) {
    const char *only = getenv("SETTLE_SOLVER");
    assert_true(!only || settle_solver_describe(only));
    for (solver_table row = solvers; *row; row++) {
        if (!((*row)->models & BIT(kind)) || (*row)->learns != learns ||
            (only && !same(only, (*row)->name)))
            continue;
        for (const char *const *variant = variants_of(*row, kind); *variant; variant++) {
            subject one = {device, *row, *variant, ""};
            snprintf(one.name, sizeof one.name, "%s with %s", (*row)->name, *variant);
            check(&one);
        }
    }
}

void for_each_subject(void **device, model_kind kind, subject_check check) {
    for_each(device, kind, false, check);
}

void for_each_learner(void **device, model_kind kind, subject_check check) {
    for_each(device, kind, true, check);
}

bool is_refused(const subject *one, const settle_model *model, const char *more) {
    char settings[256];
    snprintf(settings, sizeof settings, "%s,%s", one->variant, more);
    settle_solver *solver = solver_with(*one->device, model, one->class->name, settings, NULL);
    double operations = 0;
    assert_true(solver_prepare(solver, NULL) && solver_cost(solver, &operations, NULL));
    assert_true(isfinite(operations) || !settle_solve(solver, NULL));
    settle_solver_free(solver);
    return isinf(operations);
}

settle_result *answer_of(const subject *one, const settle_model *model, const char *more) {
    return solved(one->device, model, one->class->name, "%s,%s", one->variant, more);
}

settle_result *answer_to(const subject *one, const settle_model *model, inference_task task) {
    static const char *const settings[] = {[TASK_MAR] = "task=mar,max_iterations=500",
                                           [TASK_MAP] = "task=map,max_iterations=500",
                                           [TASK_PR] = "task=pr,max_iterations=500"};
    settle_result *result = answer_of(one, model, settings[task]);
    assert_int_not_equal(result->status, SETTLE_CONTRADICTION); /* every specimen has an answer */
    return result;
}

settle_model *model_of(const char *problem, const char *settings, const settle_array *arrays) {
    settle_error error = {0};
    settle_options *options = settle_options_new(problem, &error);
    bool ok = options && options_set_all(options, settings, &error);
    for (; ok && arrays->name; arrays++)
        ok = settle_options_set_array(options, arrays->name, arrays, &error);
    settle_model *model = ok ? settle_model_new(options, &error) : NULL;
    settle_options_free(options);
    if (!model) {
        fail_msg("%s", error.message);
        abort();
    }
    return model;
}

void check_at_most(double value, double most, const char *what, const char *file, int line) {
    if (value <= most)
        return;
    print_error("%s: %.9g is above %.9g\n", what, value, most);
    _fail(file, line);
}

void shuffle(uint32_t *items, size_t count, uint32_t key) {
    for (uint32_t i = 1; i < count; i++) {
        const uint32_t other = random_below(key, i, i + 1), item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
}
