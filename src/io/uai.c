#include "io/uai.h"

#include "base/limits.h"
#include "base/numbers.h"
#include "io/scanner.h"

#include <math.h>

static bool read_variables(scanner *in, factor_graph *graph, pool *owner, pool *scratch) {
    uint32_t count = 0;
    if (!scan_word(in, "MARKOV or BAYES"))
        return false;
    if (!scanned_word_is(in, "MARKOV") && !scanned_word_is(in, "BAYES"))
        return scanner_fail(in, "a .uai model starts with MARKOV or BAYES");
    if (!scan_count(in, "the number of variables", 0, MAX_VARIABLES, &count) ||
        !scanner_can_hold(in, count, 1, "variables"))
        return false;
    uint32_t *cardinality = pool_array(scratch, uint32_t, count);
    if (!pool_ok(scratch, in->error))
        return false;
    for (uint32_t v = 0; v < count; v++)
        if (!scan_count(in, "a cardinality", 1, MAX_CARDINALITY, &cardinality[v]))
            return false;
    return graph_init(graph, owner, count, cardinality, 0, in->error) || scanner_blame(in);
}

static bool read_scopes(scanner *in, factor_graph *graph) {
    uint32_t count = 0;
    if (!scan_count(in, "the number of factors", 0, MAX_FACTORS, &count) ||
        !scanner_can_hold(in, count, 3, "factors"))
        return false;
    for (uint32_t factor = 0; factor < count; factor++) {
        uint32_t arity = 0, scope[MAX_ARITY];
        size_t size = 0;
        if (!scan_count(in, "the size of a scope", 0, MAX_ARITY, &arity))
            return false;
        for (uint32_t slot = 0; slot < arity; slot++)
            if (!scan_count(in, "a variable", 0, UINT32_MAX, &scope[slot]))
                return false;
        if (!graph_table_size(graph, scope, arity, &size, in->error) ||
            !graph_add_factor(graph, scope, arity, factor, in->error))
            return scanner_blame(in);
    }
    return true;
}

static bool read_tables(scanner *in, factor_graph *graph) {
    for (uint32_t factor = 0; factor < graph->factors; factor++) {
        size_t size = 1;
        uint32_t given = 0;
        for (uint32_t slot = graph->first_slot[factor]; slot < graph->first_slot[factor + 1];
             slot++)
            size *= graph->cardinality[graph->scope[slot]];
        if (!scan_count(in, "the size of a table", 0, UINT32_MAX, &given))
            return false;
        if (given != size)
            return scanner_fail(in,
                                "the table of factor %u has %u entries, and its scope needs %zu",
                                factor, given, size);
        double *entries = scanner_can_hold(in, size, 1, "entries")
                              ? graph_add_table(graph, size, in->error)
                              : NULL;
        if (!entries)
            return false;
        for (size_t i = 0; i < size; i++)
            if (!scan_potential(in, &entries[i]))
                return false;
    }
    return scanner_finish(in, "the last table");
}

bool uai_read(const char *path, factor_graph *graph, pool *owner, settle_error *error) {
    pool scratch = {0};
    scanner in;
    const bool ok = scanner_open(&in, &scratch, path, error) &&
                    read_variables(&in, graph, owner, &scratch) && read_scopes(&in, graph) &&
                    read_tables(&in, graph);
    pool_free(&scratch);
    return ok;
}

static bool write_entry(double log_value, double beta, text *out, settle_error *error) {
    const double scaled = isinf(log_value) ? log_value : beta * log_value;
    if (!isinf(scaled) && fabs(scaled) > 700)
        return fail_input(error, "the potential exp(%g) cannot be written in a .uai file", scaled);
    text_add(out, " %.17g", exp(scaled));
    return true;
}

static bool has_unary(const factor_graph *graph, uint32_t v) {
    for (uint32_t state = graph->first_state[v]; state < graph->first_state[v + 1]; state++)
        if (graph->unary[state] != 0)
            return true;
    return graph->observed[v] >= 0 || graph->log_constant != 0;
}

static void write_preamble(const factor_graph *graph, text *out) {
    size_t unaries = 0;
    text_add(out, "MARKOV\n%u\n", graph->variables);
    for (uint32_t v = 0; v < graph->variables; v++) {
        text_add(out, v ? " %u" : "%u", graph->cardinality[v]);
        unaries += has_unary(graph, v);
    }
    text_add(out, "\n%zu", graph->factors + unaries);
    for (uint32_t factor = 0; factor < graph->factors; factor++) {
        text_add(out, "\n%u", graph_arity(graph, factor));
        for (uint32_t slot = graph->first_slot[factor]; slot < graph->first_slot[factor + 1];
             slot++)
            text_add(out, " %u", graph->scope[slot]);
    }
    for (uint32_t v = 0; v < graph->variables; v++)
        if (has_unary(graph, v))
            text_add(out, "\n1 %u", v);
}

bool uai_write(const factor_graph *graph, double beta, text *out, settle_error *error) {
    write_preamble(graph, out);
    for (uint32_t factor = 0; factor < graph->factors; factor++) {
        text_add(out, "\n\n%zu\n", graph_entries(graph, factor));
        for (size_t i = 0; i < graph_entries(graph, factor); i++)
            if (!write_entry(graph_table(graph, factor)[i], beta, out, error))
                return false;
    }
    for (uint32_t v = 0; v < graph->variables; v++) {
        if (!has_unary(graph, v))
            continue;
        text_add(out, "\n\n%u\n", graph->cardinality[v]);
        for (uint32_t k = 0; k < graph->cardinality[v]; k++) {
            const bool excluded = graph->observed[v] >= 0 && (uint32_t)graph->observed[v] != k;
            if (!write_entry(excluded ? -INFINITY
                                      : graph->unary[graph->first_state[v] + k] +
                                            graph->log_constant / graph->variables,
                             beta, out, error))
                return false;
        }
    }
    text_add(out, "\n");
    return pool_ok(out->owner, error);
}
