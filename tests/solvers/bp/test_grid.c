/* The grid engines against the double-precision reference, enumeration and the general engine. */
#include "support/reference.h"
#include "support/support.h"

static const size_t awkward[][2] = {{1, 1}, {1, 37}, {37, 1}, {2, 33}, {61, 67}};

typedef struct {
    const char *settings;
    enum { ALL, PARTITION, COLOR_EXTRACT, RNBP } picks;
    double damping;
    bool dropping; /* after 1 iteration, by 0.3, to 0.2 */
} variant;

static void reference_iteration(ising_reference *bp, variant how, uint32_t iteration,
                                size_t *previous) {
    const size_t unconverged = ising_measure(bp, 1e-4);
    const uint32_t key = random_key(0, iteration);
    const double share = how.dropping && iteration >= 1 ? fmax(0.2, 1 - 0.3 * iteration) : 1;
    const double chance = iteration == 0 || (double)unconverged < 0.9 * (double)*previous ? 1 : 0.7;
    for (uint32_t m = 0; m < bp->count; m++) {
        const bool picked = how.picks == ALL ||
                            (bp->residual[m] > 1e-4 &&
                             (how.picks == RNBP ? random_uniform(~key, m) < chance
                                                : ising_wins(bp, m, how.picks == COLOR_EXTRACT)));
        if (picked && random_uniform(key, m) < share)
            ising_commit(bp, m, how.damping);
    }
    *previous = unconverged;
}

static void each_schedule_follows_the_reference(void **state) {
    static const variant variants[] = {{"schedule=flood", ALL, 0, false},
                                       {"schedule=flood,damping=0.4", ALL, 0.4, true},
                                       {"schedule=partition", PARTITION, 0, false},
                                       {"schedule=partition,damping=0.2", PARTITION, 0.2, true},
                                       {"schedule=color_extract", COLOR_EXTRACT, 0, false},
                                       {"schedule=rnbp", RNBP, 0, true}};
    enum { ITERATIONS = 4 };
    for (size_t size = 0; size < COUNT_OF(awkward); size++)
        for (size_t i = 0; i < 2 * COUNT_OF(variants); i++) {
            const variant how = variants[i / 2];
            settle_model *model = make((recipe){SYNTHETIC_ISING, awkward[size][0], awkward[size][1],
                                                .strength = 3, .seed = 5});
            settle_result *result =
                solved(state, model, "bp", "seed=0,max_iterations=%d,engine=%s,%s%s", ITERATIONS,
                       i % 2 ? "general" : "auto", how.settings,
                       how.dropping ? ",drop.after=1,drop.rate=0.3,drop.floor=0.2" : "");
            ising_reference bp = ising_start(&model->grid, &result->memory);
            size_t previous = 0, differing = 0;
            for (uint32_t iteration = 0; iteration < ITERATIONS; iteration++)
                reference_iteration(&bp, how, iteration, &previous);
            const float *messages = result_data(result, "messages");
            for (size_t m = 0; m < bp.count; m++)
                differing += !(fabs(messages[2 * m] - bp.message[m]) < 1e-5);
            /* Two residuals within a float's rounding may change places, once in thousands. */
            assert_near((double)differing, 0, how.picks == ALL ? 0 : (double)bp.count / 1000,
                        how.settings);
            assert_near(number_of(result, "unconverged"), (double)ising_measure(&bp, 1e-4),
                        (double)bp.count / 1000, how.settings);
            result_free(result);
            settle_model_free(model);
        }
}

static void assert_enumerated(void **state, const settle_model *model, const char *settings,
                              double allowed) {
    settle_result *result = solved(state, model, "bp", "%s", settings);
    const enumeration truth = enumerate(model, &result->memory);
    const float *marginals = result_data(result, "marginals");
    assert_int_equal(result->status, SETTLE_CONVERGED);
    if (!marginals)
        assert_near(number_of(result, "log10_score") * M_LN10, truth.best_score, 1e-4, settings);
    for (size_t i = 0; marginals && i < grid_sites(&model->grid) * model->grid.states; i++)
        assert_near(marginals[i], truth.marginals[i], allowed, settings);
    if (marginals)
        assert_near(number_of(result, "log10_z") * M_LN10, truth.log_z, 10 * allowed, settings);
    if (marginals && model->grid.ising)
        assert_near(number_of(result, "mean_log_weight"), truth.mean_log_weight, 100 * allowed,
                    settings);
    result_free(result);
}

/* The last pair of strengths would overflow ratios, so it goes to the general engine. */
static void chains_match_enumeration(void **state) {
    static const float strengths[][2] = {{1, 1}, {10, 8}, {30, 20}};
    for (uint32_t seed = 0; seed < 24; seed++) {
        const float *strength = strengths[seed % 3];
        settle_model *model =
            make((recipe){SYNTHETIC_ISING, seed % 2 ? 1 : 11, seed % 2 ? 11 : 1, .strength = 1});
        for (uint32_t i = 0; i < 11; i++) {
            model->grid.unary[i] = strength[0] * (2 * random_uniform(seed, i) - 1);
            if (i < 10)
                (seed % 2 ? model->grid.right : model->grid.down)[i] =
                    strength[1] * (2 * random_uniform(~seed, i) - 1);
        }
        model->beta = seed < 3 ? 0.7 : 1;
        for (const char *const *name = every_schedule; *name; name++) {
            char settings[64];
            snprintf(settings, sizeof settings, "schedule=%s", *name);
            assert_enumerated(state, model, settings, 2e-3);
        }
        settle_model_free(model);
    }
}

static void k_state_grids_match_enumeration_and_the_general_engine(void **state) {
    static const char *const kinds[] = {
        "smoothness.kind=potts", "smoothness.kind=linear,smoothness.truncate=2.5,beta=0.8",
        "smoothness.kind=quadratic,smoothness.truncate=5,smoothness.weight=0.2",
        "smoothness.kind=table"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        settle_model *chain = make(
            (recipe){SYNTHETIC_COSTS, i % 2 ? 1 : 6, i % 2 ? 6 : 1, 5, 3, .settings = kinds[i]});
        settle_model *loopy = make((recipe){SYNTHETIC_COSTS, 7, 35, 5, 3, .settings = kinds[i]});
        chain->grid.unary[7] = INFINITY;
        for (size_t edge = 0; edge < loopy->grid.along[0].count; edge += 3)
            loopy->grid.right[edge] = 0.5F;
        assert_enumerated(state, chain, "task=mar", 1e-3);
        assert_enumerated(state, chain, "task=map", 0);
        assert_enumerated(state, chain, "task=mar,schedule=sweep", 1e-3);
        assert_enumerated(state, chain, "task=map,schedule=sweep", 0);
        settle_result *ours =
                          solved(state, loopy, "bp", "schedule=sweep,inertia=0.3,tolerance=1e-5"),
                      *general = solved(state, loopy, "bp", "engine=general");
        assert_near(marginal_gap(ours, general), 0, 1e-3, kinds[i]);
        assert_near(number_of(ours, "log10_z"), number_of(general, "log10_z"), 1e-3, kinds[i]);
        result_free(ours);
        result_free(general);
        settle_model_free(chain);
        settle_model_free(loopy);
    }
}

static void k_state_schedules_take_the_general_engines_steps(void **state) {
    static const char *const cases[] = {"schedule=partition", "schedule=rnbp,damping=0.3",
                                        "schedule=flood,task=map"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) { /* the last has the envelope of parabolas */
        settle_model *model = make((recipe){
            SYNTHETIC_COSTS, 3, 5, i < 2 ? 5 : 33, 9,
            .settings = i < 2 ? NULL : "smoothness.kind=quadratic,smoothness.weight=0.05"});
        settle_result *ours =
            solved(state, model, "bp", "seed=0,levels=1,max_iterations=3,%s", cases[i]);
        settle_result *general =
            solved(state, model, "bp", "seed=0,engine=general,max_iterations=3,%s", cases[i]);
        const float *a = result_data(ours, "messages"), *b = result_data(general, "messages");
        for (size_t at = 0; at < array_items(settle_result_array(ours, "messages")); at++)
            assert_near(a[at], b[at], 1e-5, cases[i]);
        result_free(ours);
        result_free(general);
        settle_model_free(model);
    }
}

static void ties_on_a_grid_are_broken_jointly(void **state) {
    settle_model *model =
        make((recipe){SYNTHETIC_COSTS, 1, 7, 5, 0, .settings = "smoothness.kind=table"});
    for (size_t i = 0; i < 25; i++)
        model->grid.smooth.table[i] =
            (i / 5 + 1) % 5 == i % 5 ? 0 : 1; /* each site follows the last */
    assert_enumerated(state, model, "task=map", 0);
    assert_enumerated(state, model, "task=map,schedule=sweep", 0);
    settle_model_free(model);
}

/* With SETTLE_TEST_FULL set, also at the paper's size. */
static void auto_reaches_a_true_fixed_point(void **state) {
    static const double couplings[] = {2, 3, 5, 8, 3};
    for (size_t i = 0; i < (getenv("SETTLE_TEST_FULL") ? 5 : 4); i++)
        for (uint32_t seed = 1; seed <= 3; seed++) {
            const size_t side = i < 4 ? 200 : 1500;
            settle_model *model =
                make((recipe){SYNTHETIC_ISING, side, side, .strength = couplings[i], .seed = seed});
            settle_result *result = solved(state, model, "bp", "seed=0");
            ising_reference bp = ising_start(&model->grid, &result->memory);
            const float *messages = result_data(result, "messages");
            for (size_t m = 0; m < bp.count; m++)
                bp.message[m] =
                    (double)messages[2 * m] / ((double)messages[2 * m] + messages[2 * m + 1]);
            assert_int_equal(result->status, SETTLE_CONVERGED);
            assert_int_equal(ising_measure(&bp, 1.05e-4), 0);
            result_free(result);
            settle_model_free(model);
        }
}

static void the_schedules_rank_as_in_the_paper(void **state) {
    static const char *const ranking[] = {"flood", "partition", "partition,drop.after=30", "auto"};
    settle_model *model = make((recipe){SYNTHETIC_ISING, 200, 200, .strength = 3, .seed = 4});
    double last = INFINITY;
    for (size_t i = 0; i < COUNT_OF(ranking); i++) {
        settle_result *result =
            solved(state, model, "bp", "max_iterations=2000,schedule=%s", ranking[i]);
        assert_true(number_of(result, "unconverged") < last);
        last = number_of(result, "unconverged");
        result_free(result);
    }
    assert_true(last == 0);
    settle_model_free(model);
}

static void a_hopeless_tolerance_stalls(void **state) {
    settle_model *model = make((recipe){SYNTHETIC_ISING, 20, 20, .strength = 4});
    settle_result *result = solved(state, model, "bp", "tolerance=1e-12");
    assert_int_equal(result->status, SETTLE_STALLED);
    assert_true(number_of(result, "unconverged") > 0);
    assert_near(number_of(result, "max_residual"), 0, 1e-4, "the best state");
    result_free(result);
    settle_model_free(model);
}

static void results_depend_on_the_seed_and_not_on_the_batches(void **state) {
    static const char *const cases[] = {"schedule=flood", "schedule=partition,drop=adaptive",
                                        "restarts=2"};
    settle_model *model = make((recipe){SYNTHETIC_ISING, 61, 67, .strength = 2});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        settle_result *first = solved(state, model, "bp", "init=random,%s", cases[i]),
                      *other = solved(state, model, "bp", "init=random,seed=2,%s", cases[i]);
        /* Limits cut the batches elsewhere; a limit just past the end changes nothing else. */
        settle_result *again = solved(state, model, "bp", "init=random,max_iterations=%.0f,%s",
                                      number_of(first, "iterations") + 1, cases[i]);
        assert_true(marginal_gap(first, again) == 0 && marginal_gap(first, other) > 0);
        assert_true(number_of(first, "iterations") == number_of(again, "iterations"));
        result_free(first);
        result_free(again);
        result_free(other);
    }
    settle_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_schedule_follows_the_reference),
        cmocka_unit_test(chains_match_enumeration),
        cmocka_unit_test(k_state_grids_match_enumeration_and_the_general_engine),
        cmocka_unit_test(k_state_schedules_take_the_general_engines_steps),
        cmocka_unit_test(ties_on_a_grid_are_broken_jointly),
        cmocka_unit_test(auto_reaches_a_true_fixed_point),
        cmocka_unit_test(the_schedules_rank_as_in_the_paper),
        cmocka_unit_test(a_hopeless_tolerance_stalls),
        cmocka_unit_test(results_depend_on_the_seed_and_not_on_the_batches)};
    return run_tests_on_device(tests);
}
