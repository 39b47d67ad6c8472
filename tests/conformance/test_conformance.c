/* Every row of the table of solvers, in each of its variants, against enumeration. A solver is held
 * to what its row declares, and to what its result claims. SETTLE_SOLVER names the only kind to
 * try. */
#include "support/queries.h"
#include "support/reference.h"

enum { SEEDS = 3 };

/* Couplings so weak that any method that is right to first order is near. */
static const double WEAK = 0.05;

typedef struct {
    void **device;
    const solver_class *class;
    const char *variant;
    char name[160]; /* for messages */
} subject;

typedef struct {
    settle_model *model;
    bool tree;
    bool weak; /* no coupling is above WEAK */
} specimen;

static void for_each_subject(void **device, model_kind kind, void (*check)(const subject *)) {
    static const char *const plain[] = {"seed=1", NULL};
    const char *only = getenv("SETTLE_SOLVER");
    assert_true(!only || settle_solver_describe(only));
    for (solver_table row = solvers; *row; row++) {
        if (!((*row)->models & BIT(kind)) || (*row)->learns || (only && !same(only, (*row)->name)))
            continue;
        for (const char *const *variant = (*row)->variants ? (*row)->variants : plain; *variant;
             variant++) {
            subject one = {device, *row, *variant, ""};
            snprintf(one.name, sizeof one.name, "%s with %s", (*row)->name, *variant);
            check(&one);
        }
    }
}

static settle_result *answer_of(const subject *one, const settle_model *model, const char *more) {
    return solved(one->device, model, one->class->name, "%s,%s", one->variant, more);
}

/* How near a result must be: to rounding if it is called exact, to ten tolerances of BP on a tree.
 */
static double allowance(const subject *one, specimen given, const settle_result *result) {
    const char *claim = settle_result_text(result, "answer");
    assert_non_null(claim);
    const bool exact = claim && same(claim, "exact");
    assert_true(one->class->accuracy != EXACT || exact);
    if (exact)
        return 1e-6;
    return given.tree && one->class->accuracy == EXACT_ON_TREES ? 1e-3 : INFINITY;
}

/* The answer with every coupling left out. */
static enumeration uncoupled(settle_model *model) {
    pool *memory = &model->memory;
    settle_model copy = *model;
    if (model->kind == MODEL_GRID) {
        copy.grid.edges = pool_array(memory, float, grid_edges(&model->grid));
        return enumerate(&copy, memory);
    }
    factor_graph *graph = &copy.graph;
    graph->entries =
        pool_copy(memory, graph->entries, graph->first_entry[graph->tables], sizeof(double));
    for (size_t factor = 0; factor < graph->factors; factor++)
        if (graph_arity(graph, factor) > 1)
            memset(graph->entries + graph->first_entry[graph->table_of[factor]], 0,
                   graph_entries(graph, factor) * sizeof(double));
    return enumerate(&copy, memory);
}

static void check_marginals(const subject *one, specimen given, enumeration truth,
                            const settle_result *result) {
    const settle_array *array = settle_result_array(result, "marginals");
    assert_non_null(array);
    const float *marginals = array->data;
    const size_t states = array->shape[array->rank - 1], variables = settle_model_size(given.model);
    const double allowed = allowance(one, given, result);
    double error = 0, effect = 0;
    const enumeration without = given.weak ? uncoupled(given.model) : truth;
    assert_int_equal(array_items(array), variables * states);
    for (size_t v = 0; v < variables; v++) {
        double sum = 0;
        for (size_t i = v * states; i < (v + 1) * states; i++) {
            assert_near(marginals[i], truth.marginals[i], allowed, one->name);
            assert_true(marginals[i] >= 0);
            sum += marginals[i];
            error += fabs(marginals[i] - truth.marginals[i]);
            effect += fabs(without.marginals[i] - truth.marginals[i]);
        }
        assert_near(sum, 1, 1e-5, one->name);
        const int32_t observed =
            given.model->kind == MODEL_GRAPH ? given.model->graph.observed[v] : -1;
        assert_true(observed < 0 || marginals[v * states + (size_t)observed] == 1);
    }
    if (one->class->accuracy == ESTIMATED)
        assert_near(error / 2 / (double)variables, 0,
                    3 * number_of(result, "error_estimate") + 1e-3, one->name);
    if (!given.weak)
        return;
    assert_near(error, 0, effect / 4, one->name); /* it finds most of what the couplings do */
    if (given.model->kind == MODEL_GRAPH || given.model->grid.ising)
        assert_near(number_of(result, "mean_log_weight"), truth.mean_log_weight,
                    4 * WEAK * WEAK * (double)variables, one->name);
}

static void check_log_z(const subject *one, specimen given, enumeration truth,
                        const settle_result *result) {
    /* What first order leaves out is about J^2 / 2 for an edge, and there are under two a variable.
     */
    const double first_order =
        given.weak ? WEAK * WEAK * (double)settle_model_size(given.model) : INFINITY;
    assert_near(number_of(result, "log10_z") * M_LN10, truth.log_z,
                fmin(10 * allowance(one, given, result), first_order), one->name);
}

static void check_assignment(const subject *one, specimen given, enumeration truth,
                             const settle_result *result) {
    const int32_t *labels = result_data(result, "labels");
    assert_non_null(labels);
    const double score = assignment_log_weight(given.model, labels);
    assert_near(number_of(result, "log10_score") * M_LN10, score, 1e-5, one->name);
    assert_false(settle_result_number(result, "log10_bound") * M_LN10 < truth.best_score - 1e-12);
    assert_near(score, truth.best_score, 10 * allowance(one, given, result), one->name);
}

static void check_queries(const subject *one, specimen given) {
    const query_trial trial = {
        one->device, given.model, one->class->name, one->variant, (uint32_t[]){5, 0, 3}, 3, 1e-6};
    if (one->class->tasks & BIT(TASK_JOINT))
        check_joint(trial);
    if (one->class->tasks & BIT(TASK_MMAP))
        check_marginal_map(trial);
    if (one->class->tasks & BIT(TASK_SAMPLE))
        check_samples(trial, 5000);
}

/* By its cost; a solver may take only some factor graphs. */
static bool is_refused(const subject *one, const settle_model *model) {
    settle_solver *solver = solver_with(*one->device, model, one->class->name, one->variant, NULL);
    double operations = 0;
    assert_true(solver_prepare(solver, NULL) && solver_cost(solver, &operations, NULL));
    assert_true(isfinite(operations) || !settle_solve(solver, NULL));
    settle_solver_free(solver);
    return isinf(operations);
}

static void check_inference(const subject *one, specimen given) {
    static const char *const tasks[] = {
        "task=mar,max_iterations=500", "task=map,max_iterations=500", "task=pr,max_iterations=500"};
    const enumeration truth = enumerate(given.model, &given.model->memory);
    for (inference_task task = TASK_MAR; task <= TASK_PR; task++) {
        if (!(one->class->tasks & BIT(task)) || is_refused(one, given.model))
            continue;
        settle_result *result = answer_of(one, given.model, tasks[task]),
                      *again = answer_of(one, given.model, tasks[task]);
        assert_int_not_equal(result->status,
                             SETTLE_CONTRADICTION); /* every specimen has an answer */
        if (task == TASK_MAR)
            check_marginals(one, given, truth, result);
        if (task == TASK_MAP)
            check_assignment(one, given, truth, result);
        else
            check_log_z(one, given, truth, result);
        for (size_t i = 0; i < result->array_count; i++)
            assert_memory_equal(result->arrays[i]->data, again->arrays[i]->data,
                                array_bytes(result->arrays[i]));
        result_free(result);
        result_free(again);
    }
    check_queries(one, given);
    settle_model_free(given.model);
}

static void check_on_graphs(const subject *one) {
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        settle_model *weak = make((recipe){SYNTHETIC_GRAPH, 8, 12, 2 + seed % 2, WEAK,
                                           .arity = 2 + (seed == 0), .seed = seed});
        for (uint32_t state = 0; state < weak->graph.first_state[8]; state++)
            weak->graph.unary[state] = 2 * random_uniform(seed, state);
        add_factor_to(weak, NULL, 0, (double[]){7}, 1);
        check_inference(one, (specimen){weak, .weak = true});
        check_inference(one, (specimen){random_model(seed, 0, false), .tree = true});
        check_inference(one, (specimen){random_model(seed, 5, false), .tree = false});
    }
}

static void check_on_grids(const subject *one) {
    static const char *const gentle = "smoothness.kind=potts,smoothness.weight=0.05",
                             *const firm = "smoothness.kind=potts,smoothness.weight=1";
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        check_inference(one, (specimen){make((recipe){SYNTHETIC_ISING, 3, 4, .strength = 2 * WEAK,
                                                      .seed = seed}),
                                        .weak = true});
        check_inference(
            one, (specimen){make((recipe){SYNTHETIC_ISING, 1, 11, .strength = 4, .seed = seed}),
                            .tree = true});
        check_inference(
            one, (specimen){make((recipe){SYNTHETIC_COSTS, 2, 4, 3, 3, gentle, .seed = seed}),
                            .weak = true});
        check_inference(one,
                        (specimen){make((recipe){SYNTHETIC_COSTS, 7, 1, 3, 3, firm, .seed = seed}),
                                   .tree = true});
    }
}

static void check_on_impossible_evidence(const subject *one) {
    settle_model *model = settle_model_new_graph(2, (uint32_t[]){2, 2}, NULL);
    add_factor_to(model, (uint32_t[]){0, 1}, 2, (double[]){1, 0, 0, 1}, 4);
    assert_true(settle_model_set_evidence(model, (int32_t[]){0, 1}, 2, NULL));
    settle_result *result =
        answer_of(one, model, one->class->tasks & BIT(TASK_MAR) ? "task=mar" : "task=map");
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
static void check_limits(const subject *one) {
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

/* With weak couplings there is one answer, wherever a solve starts. */
static void check_new_evidence(const subject *one) {
    settle_model *model = make((recipe){SYNTHETIC_GRAPH, 8, 12, 2, .strength = WEAK});
    settle_solver *solver = solver_with(*one->device, model, one->class->name, one->variant, NULL);
    for (int32_t round = 0; round < 3; round++) {
        model->graph.observed[0] = round - 1;
        const settle_result *result = settle_solve_again(solver, NULL);
        check_marginals(one, (specimen){model, .weak = true}, enumerate(model, &model->memory),
                        result);
    }
    settle_solver_free(solver);
    settle_model_free(model);
}

static void check_handles(const subject *one) {
    if (!(one->class->tasks & BIT(TASK_MAR)))
        return;
    check_limits(one);
    check_new_evidence(one);
}

static double objective_of(const interaction *f, const int32_t *labels) {
    float row[SMALL];
    double sum = 0;
    for (size_t i = 0; i < SMALL; i++) {
        interaction_row(f, i, row);
        for (size_t j = 0; j < i; j++)
            sum += labels[i] == labels[j] ? row[j] : 0;
    }
    return sum;
}

/* With no signs flipped the groups are plain, and must be found; with some, Q must be true. */
static void check_on_interactions(const subject *one) {
    for (uint32_t seed = 0; seed < 2 * SEEDS; seed++) {
        const bool plain = seed < SEEDS;
        settle_model *model = make(
            (recipe){SYNTHETIC_GROUPS, SMALL, 0, 2, plain ? 0 : 0.2, "layers=2", .seed = seed});
        settle_result *result =
            solved(one->device, model, one->class->name, "%s,seed=%u", one->variant, seed);
        double best = -INFINITY;
        for (uint32_t split = 0; split < 1U << SMALL; split++) {
            int32_t labels[SMALL];
            for (size_t i = 0; i < SMALL; i++)
                labels[i] = (int32_t)(split >> i & 1);
            best = fmax(best, objective_of(&model->affinity, labels));
        }
        const double found = objective_of(&model->affinity, result_data(result, "labels"));
        assert_near(number_of(result, "objective"), found, 1e-4, one->name);
        assert_near(found, best, plain ? 1e-4 : INFINITY, one->name);
        result_free(result);
        settle_model_free(model);
    }
}

/* Each word of the (7, 4) Hamming code, with one bit faintly wrong: all others are far less likely.
 */
static void check_on_codes(const subject *one) {
    static const uint32_t checks[] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2},
                          bits[] = {0, 2, 4, 6, 1, 2, 5, 6, 3, 4, 5, 6};
    settle_model *model = model_new(MODEL_CODE, NULL);
    code_model *code = &model->code;
    int32_t sent[16 * 7][7];
    *code = (code_model){7, 3, .llr = pool_array(&model->memory, float, COUNT_OF(sent) * 7)};
    assert_true(code_from_ones(code, &model->memory, checks, bits, COUNT_OF(bits), NULL));
    for (uint32_t word = 0; word < 1U << 7; word++) {
        uint32_t syndrome = 0;
        for (size_t edge = 0; edge < COUNT_OF(bits); edge++)
            syndrome ^= (word >> bits[edge] & 1) << checks[edge];
        for (size_t wrong = 0; syndrome == 0 && wrong < 7; wrong++, code->frames++)
            for (size_t bit = 0; bit < 7; bit++) {
                sent[code->frames][bit] = (int32_t)(word >> bit & 1);
                code->llr[code->frames * 7 + bit] =
                    (word >> bit & 1 ? -1.0F : 1.0F) * (bit == wrong ? -0.5F : 4);
            }
    }
    for (inference_task task = TASK_MAR; task <= TASK_MAP; task++) {
        if (!(one->class->tasks & BIT(task)))
            continue;
        settle_result *result = answer_of(one, model, task == TASK_MAP ? "task=map" : "task=mar");
        assert_memory_equal(result_data(result, "labels"), sent, sizeof sent);
        result_free(result);
    }
    settle_model_free(model);
}

static void on_factor_graphs(void **state) {
    for_each_subject(state, MODEL_GRAPH, check_on_graphs);
    for_each_subject(state, MODEL_GRAPH, check_on_impossible_evidence);
    for_each_subject(state, MODEL_GRAPH, check_handles);
}

static void on_grids(void **state) {
    for_each_subject(state, MODEL_GRID, check_on_grids);
}

static void on_interactions(void **state) {
    for_each_subject(state, MODEL_INTERACTION, check_on_interactions);
}

static void on_codes(void **state) {
    for_each_subject(state, MODEL_CODE, check_on_codes);
}

static void every_row_is_whole(void **state) {
    (void)state;
    for (solver_table row = solvers; *row; row++) {
        assert_true((*row)->name && (*row)->help && (*row)->models && (*row)->plan &&
                    (*row)->solve);
        assert_true(!(*row)->keys ||
                    (((*row)->cost || (*row)->learns) && solver_has_key(*row, "max_seconds")));
        assert_true(!(*row)->keys || !(*row)->tasks == !solver_has_key(*row, "task"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_whole), cmocka_unit_test(on_factor_graphs),
        cmocka_unit_test(on_grids),           cmocka_unit_test(on_interactions),
        cmocka_unit_test(on_codes),
    };
    return run_tests_on_device(tests);
}
