/* Answers on graphs and grids, against enumeration. */
#include "conformance/bounds.h"
#include "conformance/checks.h"
#include "support/queries.h"
#include "support/reference.h"

/* Couplings so weak that their effect, which is of first order, is ten times or more what any
 * solver may leave of it, which is of second. So here an estimate excuses no large error. */
static const double WEAK = 0.05;

typedef struct {
    settle_model *model;
    bool weak; /* no coupling is above WEAK */
} trial;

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

static void check_marginals(const subject *one, trial given, enumeration truth,
                            const settle_result *result) {
    const settle_array *array = settle_result_array(result, "marginals");
    assert_non_null(array);
    const float *marginals = array->data;
    const size_t states = array->shape[array->rank - 1], variables = settle_model_size(given.model);
    const allowance allowed = error_allowed(one, given.model, result);
    const enumeration without = given.weak ? uncoupled(given.model) : truth;
    double errors = 0, effect = 0;
    assert_int_equal(array_items(array), variables * states);
    for (size_t v = 0; v < variables; v++) {
        double sum = 0, error = 0;
        for (size_t i = v * states; i < (v + 1) * states; i++) {
            assert_true(marginals[i] >= 0);
            sum += marginals[i];
            error += fabs(marginals[i] - truth.marginals[i]) / 2;
            effect += fabs(without.marginals[i] - truth.marginals[i]) / 2;
        }
        assert_near(sum, 1, 1e-5, one->name);
        assert_at_most(error, allowed.each[v], one->name);
        errors += error;
        const int32_t observed =
            given.model->kind == MODEL_GRAPH ? given.model->graph.observed[v] : -1;
        assert_true(observed < 0 || marginals[v * states + (size_t)observed] == 1);
    }
    assert_at_most(errors, allowed.sum, one->name);
    if (!given.weak)
        return;
    assert_at_most(errors, effect / 4, one->name);
    if (given.model->kind == MODEL_GRAPH || given.model->grid.ising)
        assert_near(number_of(result, "mean_log_weight"), truth.mean_log_weight,
                    4 * WEAK * WEAK * (double)variables, one->name);
}

static void check_log_z(const subject *one, trial given, enumeration truth,
                        const settle_result *result) {
    assert_near(result->log_z, truth.log_z, error_allowed(one, given.model, result).log_z,
                one->name);
    /* First order leaves out about J^2 / 2 for an edge, and there are under two a variable. */
    if (given.weak)
        assert_near(result->log_z, truth.log_z,
                    WEAK * WEAK * (double)settle_model_size(given.model), one->name);
}

static void check_queries(const subject *one, trial given) {
    const query_trial query = {
        one->device, given.model, one->class->name, one->variant, (uint32_t[]){5, 0, 3}, 3, 1e-6};
    if (does_task(one, TASK_JOINT) && !is_refused(one, given.model, "task=joint,query=0"))
        check_joint(query);
    if (does_task(one, TASK_MMAP) && !is_refused(one, given.model, "task=mmap,query=0"))
        check_marginal_map(query);
    if (does_task(one, TASK_SAMPLE))
        check_samples(query, 5000);
}

static void check_inference(const subject *one, trial given) {
    const enumeration truth = enumerate(given.model, &given.model->memory);
    for (inference_task task = TASK_MAR; task <= TASK_PR; task++) {
        if (!does_task(one, task) || is_refused(one, given.model, "seed=1"))
            continue;
        settle_result *result = answer_to(one, given.model, task),
                      *again = answer_to(one, given.model, task);
        if (task == TASK_MAR)
            check_marginals(one, given, truth, result);
        if (task == TASK_MAP) {
            check_assignment(one, given.model, result);
            assert_at_most(truth.best_score, best_score_allowed(one, given.model, result),
                           one->name);
        } else {
            check_log_z(one, given, truth, result);
        }
        for (size_t i = 0; i < result->array_count; i++)
            assert_memory_equal(result->arrays[i]->data, again->arrays[i]->data,
                                array_bytes(result->arrays[i]));
        result_free(result);
        result_free(again);
    }
    check_queries(one, given);
    settle_model_free(given.model);
}

void check_on_graphs(const subject *one) {
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        settle_model *weak = make((recipe){SYNTHETIC_GRAPH, 8, 12, 2 + seed % 2, WEAK,
                                           .arity = 2 + (seed == 0), .seed = seed});
        for (uint32_t state = 0; state < weak->graph.first_state[8]; state++)
            weak->graph.unary[state] = 2 * random_uniform(seed, state);
        add_factor_to(weak, NULL, 0, (double[]){7}, 1);
        check_inference(one, (trial){weak, .weak = true});
        check_inference(one, (trial){random_model(seed, 0, false), .weak = false});
        check_inference(one, (trial){random_model(seed, 5, false), .weak = false});
    }
    check_inference(one, (trial){specimen_new(TWO_LOOPS, 0), .weak = false});
    /* Too dense for small regions to cover. */
    check_inference(
        one, (trial){make((recipe){SYNTHETIC_GRAPH, 8, 24, 2, .strength = 1}), .weak = false});
}

void check_on_grids(const subject *one) {
    static const char *const gentle = "smoothness.kind=potts,smoothness.weight=0.05",
                             *const firm = "smoothness.kind=potts,smoothness.weight=1";
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        check_inference(
            one, (trial){make((recipe){SYNTHETIC_ISING, 3, 4, .strength = 2 * WEAK, .seed = seed}),
                         .weak = true});
        check_inference(one,
                        (trial){make((recipe){SYNTHETIC_ISING, 1, 11, .strength = 4, .seed = seed}),
                                .weak = false});
        check_inference(one,
                        (trial){make((recipe){SYNTHETIC_COSTS, 2, 4, 3, 3, gentle, .seed = seed}),
                                .weak = true});
        check_inference(one,
                        (trial){make((recipe){SYNTHETIC_COSTS, 7, 1, 3, 3, firm, .seed = seed}),
                                .weak = false});
    }
    for (specimen_kind kind = ISING_GRID; kind <= POTTS_GRID; kind++)
        check_inference(one, (trial){specimen_new(kind, 0), .weak = false});
}

/* With weak couplings there is one answer, wherever a solve starts. */
void check_new_evidence(const subject *one) {
    if (!does_task(one, TASK_MAR))
        return;
    settle_model *model = make((recipe){SYNTHETIC_GRAPH, 8, 12, 2, .strength = WEAK});
    settle_solver *solver = solver_with(*one->device, model, one->class->name, one->variant, NULL);
    for (int32_t round = 0; round < 3; round++) {
        model->graph.observed[0] = round - 1;
        const settle_result *result = settle_solve_again(solver, NULL);
        check_marginals(one, (trial){model, .weak = true}, enumerate(model, &model->memory),
                        result);
    }
    settle_solver_free(solver);
    settle_model_free(model);
}
