/* The UAI files that go with a model. */
#include "io/models/uai.h"

#include "base/limits.h"
#include "base/numbers.h"
#include "io/text/scanner.h"

static bool scan_variable(scanner *in, const factor_graph *graph, uint32_t *variable) {
    return scan_count(in, "a variable", 0, UINT32_MAX, variable) &&
           (graph_find_label(graph, *variable, variable, in->error) || scanner_blame(in));
}

/* Whether the rest of the file is `samples` lists of pairs, and no more. */
static bool holds_samples(scanner in, uint32_t samples) {
    in.error = NULL;
    for (uint32_t count = 0; samples > 0; samples--) {
        if (!scan_count(&in, "", 0, MAX_VARIABLES, &count))
            return false;
        for (size_t word = 0; word < 2 * (size_t)count; word++)
            if (!scan_word(&in, ""))
                return false;
    }
    return scanner_at_end(&in);
}

/* The 2010 form counts samples first. A file can fit both forms; it is then the first, unless it
 * has a line for that count and one for each sample. */
static bool count_samples(scanner *in, size_t *samples) {
    scanner probe = *in;
    uint32_t first = 0;
    *samples = 1;
    if (!scan_count(&probe, "a count", 0, MAX_VARIABLES, &first))
        return false;
    const size_t words = scanner_words_left(probe);
    const bool plain = words == 2 * (size_t)first;
    bool by_lines = first > 0 && holds_samples(probe, first);
    if (!plain && !by_lines)
        return scanner_fail(&probe,
                            "%u observations need %zu more numbers, and there are %zu; nor is this "
                            "%u samples of the 2010 form",
                            first, 2 * (size_t)first, words, first);
    scanner lines = probe;
    for (uint32_t sample = 0, count = 0; plain && by_lines && sample < first; sample++) {
        by_lines = scanner_at_line_end(&lines) && scan_count(&lines, "", 0, MAX_VARIABLES, &count);
        for (size_t word = 0; by_lines && word < 2 * (size_t)count; word++)
            by_lines = !scanner_at_line_end(&lines) && scan_word(&lines, "");
    }
    if (by_lines) {
        *in = probe;
        *samples = first;
    }
    return true;
}

static bool read_samples(scanner *in, const factor_graph *graph, sample_list *out, pool *owner) {
    const bool empty = scanner_at_end(in);
    *out = (sample_list){.count = 1};
    if (!empty && !count_samples(in, &out->count))
        return false;
    out->first = pool_array(owner, size_t, out->count + 1);
    out->pairs = pool_alloc(owner, scanner_words_left(*in) / 2, sizeof *out->pairs);
    if (!pool_ok(owner, in->error))
        return false;
    for (size_t sample = 0; !empty && sample < out->count; sample++) {
        uint32_t count = 0;
        if (!scan_count(in, "a count", 0, MAX_VARIABLES, &count))
            return false;
        out->first[sample + 1] = out->first[sample] + count;
        for (size_t i = out->first[sample]; i < out->first[sample + 1]; i++)
            if (!scan_variable(in, graph, &out->pairs[i][0]) ||
                !scan_count(in, "this variable's state", 0,
                            graph->cardinality[out->pairs[i][0]] - 1, &out->pairs[i][1]))
                return false;
    }
    return true;
}

bool evidence_read(text_source source, const factor_graph *graph, sample_list *out, pool *owner,
                   warning_list *warnings, settle_error *error) {
    pool scratch = {0};
    scanner in;
    bool ok = scanner_open(&in, &scratch, source, error);
    if (ok && scanner_at_end(&in))
        warning_add(warnings, "the evidence file is empty, so nothing is observed");
    ok = ok && read_samples(&in, graph, out, owner);
    pool_free(&scratch);
    return ok;
}

bool query_file_read(text_source source, const factor_graph *graph, variable_set *out, pool *owner,
                     settle_error *error) {
    pool scratch = {0};
    scanner in;
    uint32_t listed = 0;
    bool ok = scanner_open(&in, &scratch, source, error) &&
              scan_count(&in, "the number of variables", 0, graph->variables, &listed);
    bool *seen = pool_array(&scratch, bool, graph->variables);
    uint32_t *list = pool_array(owner, uint32_t, listed);
    ok = ok && pool_ok(&scratch, error) && pool_ok(owner, error);
    for (uint32_t i = 0; ok && i < listed; i++) {
        ok = scan_variable(&in, graph, &list[i]) &&
             (!seen[list[i]] || scanner_fail(&in, REPEATED_IN_QUERY,
                                             graph->labels ? graph->labels[list[i]] : list[i]));
        if (ok)
            seen[list[i]] = true;
    }
    *out = (variable_set){list, listed};
    ok = ok && scanner_finish(&in, "the last variable");
    pool_free(&scratch);
    return ok;
}

static bool scan_cardinality(scanner *in, const factor_graph *graph, uint32_t variable) {
    uint32_t given = 0;
    return scan_count(in, "a cardinality", 1, MAX_CARDINALITY, &given) &&
           (given == graph->cardinality[variable] ||
            scanner_fail(in, "variable %u has %u states in the model, not %u", variable,
                         graph->cardinality[variable], given));
}

bool likelihoods_read(text_source source, factor_graph *graph, settle_error *error) {
    pool scratch = {0};
    scanner in;
    uint32_t count = 0, variable = 0;
    bool ok = scanner_open(&in, &scratch, source, error) &&
              scan_count(&in, "the number of variables", 0, MAX_VARIABLES, &count);
    for (; ok && count > 0; count--) {
        ok = scan_variable(&in, graph, &variable) && scan_cardinality(&in, graph, variable);
        for (uint32_t k = 0; ok && k < graph->cardinality[variable]; k++) {
            double log_likelihood = 0;
            ok = scan_potential(&in, &log_likelihood);
            graph->unary[graph->first_state[variable] + k] += log_likelihood;
        }
    }
    ok = ok && scanner_finish(&in, "the last likelihood");
    pool_free(&scratch);
    return ok;
}

/* A solver that improves its answer writes each new one after -BEGIN-, and the last counts. */
static void skip_to_last_answer(scanner *in) {
    for (scanner probe = *in; !scanner_at_end(&probe) && scan_word(&probe, "");)
        if (scanned_word_is(&probe, "-BEGIN-") || scanned_word_is(&probe, "MAR"))
            *in = probe;
}

static bool read_marginals(scanner *in, const factor_graph *graph, double *out) {
    uint32_t count = 0;
    if (!scan_word(in, "MAR"))
        return false;
    if (!scanned_word_is(in, "MAR"))
        return scanner_fail(in, "a file of marginals starts with MAR");
    skip_to_last_answer(in);
    const bool counts_samples = scanner_words_left(*in) ==
                                2 + (size_t)graph->variables + graph->first_state[graph->variables];
    if (counts_samples && !scan_count(in, "the number of samples", 1, 1, &count))
        return false;
    if (!scan_count(in, "the number of variables", 0, MAX_VARIABLES, &count))
        return false;
    if (count != graph->variables)
        return scanner_fail(in, "these are the marginals of %u variables, and the model has %u",
                            count, graph->variables);
    for (uint32_t v = 0; v < count; v++) {
        if (!scan_cardinality(in, graph, v))
            return false;
        for (uint32_t k = 0; k < graph->cardinality[v]; k++, out++) {
            if (!scan_number(in, "a probability", out))
                return false;
            if (!(*out >= 0 && *out <= 1.001))
                return scanner_fail(in, "%g is not a probability", *out);
        }
    }
    return scanner_finish(in, "the last marginal");
}

bool marginals_read(text_source source, const factor_graph *graph, double *out,
                    settle_error *error) {
    pool scratch = {0};
    scanner in;
    const bool ok = scanner_open(&in, &scratch, source, error) && read_marginals(&in, graph, out);
    pool_free(&scratch);
    return ok;
}
