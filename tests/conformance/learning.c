/* Fits to complete cases, where the log-likelihood is concave and so has one top. */
#include "conformance/checks.h"
#include "conformance/specimens.h"
#include "support/reference.h"

enum { CASES = 400 };

/* A fit ends when a step gains under 1e-6 for each case. The curvature is at most the number of
 * factors, 10, so a slope g would gain g^2 / 20: none is left above sqrt(2e-5). */
static const double MOST_SLOPE = 5e-3;
/* What the steps that were not taken may add up to, for each case: a hundred like the last. */
static const double MOST_LEFT = 1e-4;

/* Evidence fills the cells that are missing, and those of the held variable are so in every other
 * case. */
static int32_t cell_of(const settle_model *specimen, uint32_t row, uint32_t variable) {
    if (variable == HELD && row % 2)
        return -1;
    return (int32_t)random_below(random_key(row, 0), variable, cardinality_of(specimen, variable));
}

static int32_t filled_cell(const settle_model *specimen, uint32_t row, uint32_t variable) {
    const int32_t state = cell_of(specimen, row, variable);
    return state < 0 ? specimen->graph.observed[variable] : state;
}

/* The caller frees the result and the model, which has the fitted tables. */
static settle_result *fit(const subject *one, const settle_model *specimen, const rewritten *part) {
    uint32_t columns[MOST_VARIABLES];
    int32_t cells[CASES * MOST_VARIABLES];
    for (uint32_t v = 0; v < part->variables; v++) {
        columns[v] = v;
        const bool has_evidence = part->model->graph.observed[v] >= 0;
        for (uint32_t row = 0; row < CASES; row++) {
            const int32_t state =
                (has_evidence ? cell_of : filled_cell)(specimen, row, part->variable[v]);
            int32_t k = state < 0 ? -1 : 0;
            while (k >= 0 && (int32_t)part->state[v][k] != state)
                k++;
            cells[row * part->variables + v] = k;
        }
    }
    assert_true(settle_model_set_cases(
        part->model, &(settle_cases){CASES, part->variables, columns, cells}, NULL));
    settle_result *result = answer_of(one, part->model, "start=model");
    const settle_array *tables = settle_result_array(result, "tables");
    assert_int_equal(result->status, SETTLE_CONVERGED);
    assert_true(tables && settle_model_set_tables(part->model, 0, tables->data, array_items(tables),
                                                  true, NULL));
    return result;
}

/* At the top, each entry of a table is as likely as it is frequent in the cases. In a network that
 * holds within each row. */
static void check_frequencies(const subject *one, const settle_model *specimen,
                              settle_model *fitted, uint32_t factor, bool by_row) {
    const factor_graph *graph = &fitted->graph;
    const uint32_t *scope = graph_scope(graph, factor), arity = graph_arity(graph, factor);
    const size_t entries = graph_entries(graph, factor),
                 width = by_row ? graph->cardinality[scope[arity - 1]] : entries;
    const double *chance = enumerate_joint(fitted, scope, arity, &fitted->memory);
    double *share = pool_array(&fitted->memory, double, entries);
    for (uint32_t row = 0; row < CASES; row++) {
        size_t entry = 0;
        for (const uint32_t *v = scope; v < scope + arity; v++)
            entry = entry * graph->cardinality[*v] + (size_t)filled_cell(specimen, row, *v);
        share[entry] += 1.0 / CASES;
    }
    for (size_t first = 0; first < entries; first += width) {
        double chances = 0, shares = 0;
        for (size_t i = first; i < first + width; i++) {
            chances += chance[i];
            shares += share[i];
        }
        for (size_t i = first; i < first + width; i++)
            assert_near(chance[i] / chances * shares, share[i], MOST_SLOPE, one->name);
    }
}

void check_fit(const subject *one) {
    for (specimen_kind kind = TWO_LOOPS; kind <= TWO_NETWORKS; kind++) {
        settle_model *specimen = specimen_new(kind, 0);
        const rewritten copy = rewrite(specimen, (rewriting){BOTH_HALVES, .held = NOT_AT_ALL});
        settle_result *result = fit(one, specimen, &copy);
        double log_likelihood = -CASES * enumerate(copy.model, &copy.model->memory).log_z;
        for (uint32_t row = 0; row < CASES; row++) {
            int32_t states[MOST_VARIABLES];
            for (uint32_t v = 0; v < copy.variables; v++)
                states[v] = filled_cell(specimen, row, v);
            log_likelihood += assignment_log_weight(copy.model, states);
        }
        assert_near(number_of(result, "log_likelihood"), log_likelihood, 1e-5 * CASES, one->name);
        for (uint32_t f = 0; f < copy.model->graph.factors; f++)
            check_frequencies(one, specimen, copy.model, f, kind == TWO_NETWORKS);
        result_free(result);
        settle_model_free(copy.model);
        settle_model_free(specimen);
    }
}

/* The log-likelihood there, for each case. */
static double top_of(const subject *one, settle_model *specimen, rewriting how) {
    const rewritten part = rewrite(specimen, how);
    settle_result *result = fit(one, specimen, &part);
    const double top = number_of(result, "log_likelihood") / CASES;
    result_free(result);
    settle_model_free(part.model);
    return top;
}

void check_properties_of_fits(const subject *one) {
    for (specimen_kind kind = TWO_LOOPS; kind <= TWO_NETWORKS; kind++) {
        settle_model *specimen = specimen_new(kind, 0);
        const double plain = top_of(one, specimen, (rewriting){.kept = BOTH_HALVES}),
                     renumbered =
                         top_of(one, specimen,
                                (rewriting){BOTH_HALVES, BY_EVIDENCE, 1, kind == TWO_NETWORKS}),
                     filled_in =
                         top_of(one, specimen, (rewriting){BOTH_HALVES, .held = NOT_AT_ALL}),
                     in_halves = top_of(one, specimen, (rewriting){.kept = FIRST_HALF}) +
                                 top_of(one, specimen, (rewriting){.kept = SECOND_HALF});
        assert_near(renumbered, plain, MOST_LEFT, one->name);
        assert_near(filled_in, plain, MOST_LEFT, one->name);
        assert_near(in_halves, plain, MOST_LEFT, one->name);
        settle_model_free(specimen);
    }
}
