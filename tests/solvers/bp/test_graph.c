/* The general engine and the junction tree, against enumeration; and the faults of other tools. */
#include "support/reference.h"
#include "support/support.h"

#include "solvers/bp/readout.h"

static settle_model *graph_of(size_t variables, uint32_t states) {
    settle_model *model = model_new(MODEL_GRAPH, NULL);
    assert_true(graph_init(&model->graph, &model->memory, variables, NULL, states, NULL));
    return model;
}

static void assert_enumerated(void **state, const settle_model *model, const char *kind,
                              const char *settings, double allowed) {
    settle_result *sums = solved(state, model, kind, "%s", settings),
                  *best = solved(state, model, kind, "task=map,%s", settings);
    const enumeration truth = enumerate(model, &sums->memory);
    const float *marginals = result_data(sums, "marginals");
    assert_int_equal(sums->status, SETTLE_CONVERGED);
    for (size_t i = 0; i < (size_t)model->graph.variables * model->graph.widest; i++) {
        assert_near(marginals[i], truth.marginals[i], allowed, settings);
        assert_true(marginals[i] >= 0 && (truth.marginals[i] > 0 || marginals[i] == 0));
    }
    assert_near(number_of(sums, "log10_z") * M_LN10, truth.log_z, allowed, settings);
    assert_near(number_of(sums, "mean_log_weight"), truth.mean_log_weight, 20 * allowed, settings);
    assert_near(number_of(best, "log10_score") * M_LN10, truth.best_score, 1e-9, settings);
    result_free(sums);
    result_free(best);
}

static void on_trees_every_schedule_is_exact(void **state) {
    for (uint32_t seed = 0; seed < 12; seed++) {
        settle_model *model = random_model(seed, 0, false);
        for (const char *const *name = every_schedule; *name; name++) {
            char settings[96];
            snprintf(settings, sizeof settings, "schedule=%s,tolerance=1e-5,%s", *name,
                     seed % 4 == 1                               ? "damping=0.3"
                     : seed % 4 == 2 && !same(*name, "residual") ? "drop.after=0,drop.rate=0.2"
                                                                 : "restarts=2");
            assert_enumerated(state, model, "bp", settings, 1e-3);
        }
        settle_model_free(model);
    }
}

static void contraction_is_exact_with_loops(void **state) {
    for (uint32_t seed = 0; seed < 100; seed++) {
        settle_model *model = random_model(seed, 6, false);
        assert_enumerated(state, model, "exact", "seed=1", 1e-7);
        settle_model_free(model);
    }
}

static void renumbering_and_reordering_change_nothing(void **state) {
    for (uint32_t seed = 0; seed < 12; seed++) {
        settle_model *plain = random_model(seed, 2, false), *turned = random_model(seed, 2, true);
        settle_result *a =
            solved(state, plain, "bp", "schedule=flood,max_iterations=6,tolerance=0");
        settle_result *b =
            solved(state, turned, "bp", "schedule=flood,max_iterations=6,tolerance=0");
        const float *first = result_data(a, "marginals"), *second = result_data(b, "marginals");
        const size_t widest = plain->graph.widest;
        for (size_t i = 0; i < SMALL * widest; i++)
            assert_near(first[i], second[(SMALL - 1 - i / widest) * widest + i % widest], 1e-5,
                        "a marginal");
        result_free(a);
        result_free(b);
        settle_model_free(plain);
        settle_model_free(turned);
    }
}

static void contradictions_give_no_marginals(void **state) {
    settle_model *model = graph_of(3, 2);
    add_factor_to(model, (uint32_t[]){0, 1}, 2, (double[]){1, 0, 0, 1}, 4);
    add_factor_to(model, (uint32_t[]){1, 2}, 2, (double[]){1, 0, 0, 1}, 4);
    assert_true(settle_model_set_evidence(model, (int32_t[]){0, -1, 1}, 3, NULL));
    for (int exact = 0; exact < 2; exact++) {
        settle_result *result = solved(state, model, exact ? "exact" : "bp", "seed=1");
        assert_int_equal(result->status, SETTLE_CONTRADICTION);
        assert_null(result_data(result, "marginals"));
        result_free(result);
    }
    settle_model_free(model);
}

/* Half the leaves pull each way, so the answer is a small difference of sums in the thousands. */
static void a_variable_in_10000_factors(void **state) {
    enum { LEAVES = 10000 };
    settle_model *model = graph_of(LEAVES + 1, 2);
    for (uint32_t leaf = 1; leaf <= LEAVES; leaf++) {
        add_factor_to(model, (uint32_t[]){0, leaf}, 2, (double[]){3, 1, 1, 3}, 4);
        model->graph.unary[2 * leaf + (leaf > LEAVES / 2 + 1)] = 1;
    }
    const double ratio = pow((3 * M_E + 1) / (M_E + 3), 2);
    static const char *const cases[] = {"schedule=auto", "schedule=sweep", "schedule=flood",
                                        "schedule=residual", "seed=1"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        settle_result *result = solved(state, model, i < 4 ? "bp" : "exact", "%s", cases[i]);
        assert_int_equal(result->status, SETTLE_CONVERGED);
        assert_near(*(const float *)result_data(result, "marginals"), ratio / (1 + ratio), 1e-3,
                    cases[i]);
        result_free(result);
    }
    settle_model_free(model);
}

static void a_second_solve_equals_a_fresh_one(void **state) {
    settle_model *model = random_model(4, 3, false);
    settle_solver *solver = solver_with(*state, model, "bp", "tolerance=1e-6", NULL);
    assert_non_null(settle_solve(solver, NULL));
    for (int32_t observed = 0; observed >= -1; observed--) {
        for (size_t v = 0; v < 3; v++)
            model->graph.observed[v] = observed;
        settle_result *fresh = solved(state, model, "bp", "tolerance=1e-6");
        assert_near(marginal_gap(fresh, settle_solve_again(solver, NULL)), 0, 1e-4, "a warm solve");
        assert_true(marginal_gap(fresh, settle_solve(solver, NULL)) == 0);
        assert_true(number_of(settle_solve_again(solver, NULL), "iterations") <= 2);
        result_free(fresh);
    }
    settle_solver_free(solver);
    settle_model_free(model);
}

static void xor_and_and_over_16_states(void **state) {
    static double table[16 * 16 * 16];
    settle_model *model = graph_of(5, 16);
    for (uint32_t gate = 0; gate < 2; gate++) {
        for (size_t i = 0; i < COUNT_OF(table); i++)
            table[i] = i % 16 == (gate ? (i >> 8 & i >> 4) : (i >> 8 ^ i >> 4)) % 16;
        add_factor_to(model, (uint32_t[]){2 * gate, 2 * gate + 1, 2 * gate + 2}, 3, table,
                      COUNT_OF(table));
    }
    for (uint32_t i = 0; i < 5 * 16; i++)
        model->graph.unary[i] = 12 * random_uniform(3, i);
    assert_enumerated(state, model, "bp", "schedule=auto", 1e-3);
    assert_enumerated(state, model, "bp", "schedule=sweep", 1e-3);
    settle_model_free(model);
}

static void map_with_ties_is_jointly_best(void **state) {
    settle_model *model = graph_of(6, 2);
    for (uint32_t v = 0; v < 5; v++)
        add_factor_to(model, (uint32_t[]){v, v + 1}, 2,
                      (double[]){v % 2 ? 0 : 0.5, 1, 1, v % 2 ? 0 : 0.5}, 4);
    assert_enumerated(state, model, "bp", "schedule=auto", 1e-4);
    assert_enumerated(state, model, "bp", "schedule=sweep", 1e-4);
    assert_enumerated(state, model, "exact", "seed=1", 1e-7);
    settle_model_free(model);
}

static void a_long_chain_with_many_states(void **state) {
    enum { LENGTH = 3000, STATES = 40 };
    settle_model *model = graph_of(LENGTH, STATES);
    double *table = graph_add_table(&model->graph, (size_t)STATES * STATES, NULL);
    for (uint32_t i = 0; i < STATES * STATES; i++)
        table[i] = 3 * random_uniform(1, i);
    for (uint32_t v = 1; v < LENGTH; v++)
        assert_true(graph_add_factor(&model->graph, (uint32_t[]){v - 1, v}, 2, 0, NULL));
    for (uint32_t i = 0; i < LENGTH * STATES; i++)
        model->graph.unary[i] = 3 * random_uniform(2, i);
    settle_result *bp = solved(state, model, "bp", "schedule=sweep,tolerance=1e-5"),
                  *exact = solved(state, model, "exact", "max_gigabytes=0.002");
    assert_near(marginal_gap(bp, exact), 0, 1e-4, "marginals");
    assert_near(number_of(bp, "log10_z"), number_of(exact, "log10_z"), 1e-3, "log Z");
    result_free(bp);
    result_free(exact);
    settle_model_free(model);
}

static void potentials_beyond_a_floats_range(void **state) {
    settle_model *model = graph_of(3, 2);
    add_factor_to(model, (uint32_t[]){0}, 1, (double[]){1e101, 1e-100}, 2);
    add_factor_to(model, (uint32_t[]){2}, 1, (double[]){1e-100, 2e101}, 2);
    for (uint32_t v = 0; v < 2; v++)
        add_factor_to(model, (uint32_t[]){v, v + 1}, 2, (double[]){1, 0, 0, 1}, 4);
    assert_enumerated(state, model, "bp", "schedule=auto", 1e-3);
    assert_enumerated(state, model, "bp", "schedule=sweep", 1e-3);
    settle_model_free(model);
}

static void auto_settles_on_frustrated_graphs(void **state) {
    static const recipe recipes[] = {{SYNTHETIC_GRAPH, 300, 600, 2, .strength = 5},
                                     {SYNTHETIC_GRAPH, 200, 500, 4, .strength = 4},
                                     {SYNTHETIC_GRAPH, 200, 250, 2, 4, .arity = 3},
                                     {SYNTHETIC_GRAPH, 40, 400, 2, .strength = 1.5}};
    for (uint32_t i = 0; i < 3 * COUNT_OF(recipes); i++) {
        recipe plan = recipes[i / 3];
        plan.seed = i;
        settle_model *model = make(plan);
        settle_result *result = solved(state, model, "bp", "seed=1");
        assert_near(number_of(result, "unconverged"), 0, 0, "unconverged");
        result_free(result);
        settle_model_free(model);
    }
}

static void overdue_decoding_takes_each_variables_best_state(void **state) {
    (void)state;
    settle_model *model = make((recipe){SYNTHETIC_GRAPH, 20, 30, 3, .strength = 2});
    monitor watch = {result_new(NULL), .halted = true, .cause = SETTLE_TIME_LIMIT,
                     .origin = clock_now() - 10};
    readout reader;
    bool feasible = false;
    double score = 0;
    assert_true(readout_init(&reader, &model->memory, model, true, NULL) &&
                readout_observe(&reader, &feasible, NULL) &&
                readout_evaluate(&reader, &watch, &score, NULL));
    for (size_t v = 0; v < 20; v++) /* with no messages, its beliefs are its unaries */
        assert_int_equal(reader.best[v],
                         largest_of(reader.reduced.unary + reader.reduced.first_state[v],
                                    reader.reduced.cardinality[v]));
    assert_true(isfinite(score) && watch.result->warnings.count == 1);
    result_free(watch.result);
    settle_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overdue_decoding_takes_each_variables_best_state),
        cmocka_unit_test(on_trees_every_schedule_is_exact),
        cmocka_unit_test(contraction_is_exact_with_loops),
        cmocka_unit_test(renumbering_and_reordering_change_nothing),
        cmocka_unit_test(contradictions_give_no_marginals),
        cmocka_unit_test(a_variable_in_10000_factors),
        cmocka_unit_test(a_second_solve_equals_a_fresh_one),
        cmocka_unit_test(xor_and_and_over_16_states),
        cmocka_unit_test(map_with_ties_is_jointly_best),
        cmocka_unit_test(a_long_chain_with_many_states),
        cmocka_unit_test(potentials_beyond_a_floats_range),
        cmocka_unit_test(auto_settles_on_frustrated_graphs)};
    return run_tests_on_device(tests);
}
