/* The LDPC decoder against the general engine, and at its extremes. */
#include "support/support.h"

/* The first frame as a factor graph, with a table for each check. */
static settle_model *as_graph(const code_model *code) {
    settle_model *model = model_new(MODEL_GRAPH, NULL);
    assert_true(graph_init(&model->graph, &model->memory, code->bits, NULL, 2, NULL));
    for (size_t bit = 0; bit < code->bits; bit++)
        model->graph.unary[2 * bit] = code->llr[bit];
    for (uint32_t check = 0; check < code->checks; check++) {
        const uint32_t degree = code->first_bit[check + 1] - code->first_bit[check];
        double *table = graph_add_table(&model->graph, (size_t)1 << degree, NULL);
        for (size_t i = 0; i < (size_t)1 << degree; i++)
            table[i] = i == 0 ? 0 : (i % 2 == 1) == (table[i / 2] < 0) ? 0 : -INFINITY;
        assert_true(graph_add_factor(&model->graph, code->bit_of + code->first_bit[check], degree,
                                     check, NULL));
    }
    return model;
}

static void flooding_equals_the_general_engine(void **state) {
    for (uint32_t seed = 0, compared = 0; compared < 4; seed++) {
        settle_model *code = make((recipe){SYNTHETIC_CODE, 36, 1, .strength = 9, .seed = seed});
        /* The general engine folds a check of one bit into its unary, an iteration sooner. */
        bool usable = true;
        for (uint32_t check = 0; check < code->code.checks; check++)
            usable &= code->code.first_bit[check + 1] > code->code.first_bit[check] + 1;
        if (!usable) {
            settle_model_free(code);
            continue;
        }
        compared++;
        settle_model *graph = as_graph(&code->code);
        settle_result *decoded = solved(state, code, "bp", "schedule=flood,max_iterations=4");
        settle_result *general =
            solved(state, graph, "bp", "schedule=flood,tolerance=0,max_iterations=%.0f",
                   number_of(decoded, "iterations"));
        const float *llr = result_data(decoded, "llr"),
                    *marginals = result_data(general, "marginals");
        for (size_t bit = 0; bit < 36; bit++)
            assert_near(fminf(llr[bit], 40),
                        fmin(log((double)marginals[2 * bit] / marginals[2 * bit + 1]), 40), 1e-3,
                        "an LLR");
        result_free(decoded);
        result_free(general);
        settle_model_free(code);
        settle_model_free(graph);
    }
}

/* Bits that are certain, and wrong at random, keep the decoder going for all its iterations. */
static void very_low_noise_does_not_saturate(void **state) {
    static const char *const cases[] = {"schedule=flood", "schedule=layered",
                                        "schedule=flood,task=map", "schedule=layered,task=map"};
    settle_model *model = make((recipe){SYNTHETIC_CODE, 96, 3, .strength = 1}),
                 *quiet = make((recipe){SYNTHETIC_CODE, 96, .settings = "ebn0_db=40,frames=100"});
    for (uint32_t i = 0; i < 3 * 96; i++)
        model->code.llr[i] =
            (i < 96 ? INFINITY : 60) * (random_uniform(1, i) < 0.3F ? -1.0F : 1.0F);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        settle_result *result = solved(state, model, "bp", "%s", cases[i]),
                      *simulated = solved(state, quiet, "bp", "%s", cases[i]);
        assert_int_equal(result->status, SETTLE_ITERATION_LIMIT);
        assert_true(number_of(result, "iterations") >= 100);
        for (size_t bit = 0; bit < (size_t)3 * 96; bit++)
            assert_true(isfinite(((const float *)result_data(result, "llr"))[bit]));
        assert_true(simulated->tables[0]->cells[1] == 100 && simulated->tables[0]->cells[2] == 0);
        result_free(result);
        result_free(simulated);
    }
    settle_model_free(model);
    settle_model_free(quiet);
}

static void a_point_ends_at_the_same_frame_every_time(void **state) {
    settle_model *model =
        make((recipe){SYNTHETIC_CODE, 96, .settings = "ebn0_db=2,frames=100000,frame_errors=50"});
    settle_result *first = solved(state, model, "bp", "seed=3"),
                  *second = solved(state, model, "bp", "seed=3");
    assert_true(first->tables[0]->cells[2] == 50);
    assert_memory_equal(first->tables[0]->cells, second->tables[0]->cells,
                        first->tables[0]->width * sizeof(double));
    result_free(first);
    result_free(second);
    settle_model_free(model);
}

static void a_decoder_takes_batch_after_batch(void **state) {
    enum { K = 100, N = 240, MOST = 40 };
    settle_model *model = make((recipe){SYNTHETIC_NR, .settings = "k=100,n=240"});
    settle_solver *decoder = solver_with(*state, model, NULL, "precision=int8", NULL);
    int32_t bits[MOST * K];
    float llr[MOST * N];
    for (uint32_t frames = 1; frames <= MOST; frames += 13) {
        for (uint32_t i = 0; i < frames * K; i++)
            bits[i] = (int32_t)random_below(frames, i, 2);
        const int32_t *sent = result_data(
            settle_encode(decoder, &(settle_array){NULL, SETTLE_INT32, 2, {frames, K}, bits}, NULL),
            "codewords");
        for (uint32_t i = 0; i < frames * N; i++)
            llr[i] = (sent[i] ? -1.0F : 1.0F) * (i % 23 ? 4.0F : -1.0F);
        const settle_result *result = settle_decode(
            decoder, &(settle_array){NULL, SETTLE_FLOAT32, 2, {frames, N}, llr}, NULL);
        assert_int_equal(result->status, SETTLE_CONVERGED);
        assert_memory_equal(result_data(result, "labels"), bits, sizeof *bits * frames * K);
    }
    settle_solver_free(decoder);
    settle_model_free(model);
}

static void a_decoder_takes_syndromes(void **state) {
    static char chain[] = "error(0.1) D0 L0\nerror(0.1) D0 D1\nerror(0.1) D1\n";
    uint8_t shots[] = {0, 0, 1, 0, 1, 1, 0, 1}, packed[] = {0, 1, 3, 2};
    const uint8_t expected[] = {0, 1, 0, 0};
    settle_options *problem = settle_options_new("syndrome", NULL);
    assert_true(settle_options_set_array(
        problem, "file", &(settle_array){NULL, SETTLE_UINT8, 1, {strlen(chain)}, chain}, NULL));
    settle_model *model = settle_model_new(problem, NULL);
    settle_solver *decoder = settle_solver_new(*state, model, NULL, NULL);
    const settle_array batches[] = {{NULL, SETTLE_UINT8, 2, {4, 2}, shots},
                                    {NULL, SETTLE_UINT8, 2, {4, 1}, packed}};
    for (size_t i = 0; i < COUNT_OF(batches); i++)
        assert_memory_equal(result_data(settle_decode(decoder, &batches[i], NULL), "predictions"),
                            expected, sizeof expected);
    settle_solver_free(decoder);
    settle_model_free(model);
    settle_options_free(problem);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(flooding_equals_the_general_engine),
                                       cmocka_unit_test(a_decoder_takes_batch_after_batch),
                                       cmocka_unit_test(a_decoder_takes_syndromes),
                                       cmocka_unit_test(very_low_noise_does_not_saturate),
                                       cmocka_unit_test(a_point_ends_at_the_same_frame_every_time)};
    return run_tests_on_device(tests);
}
