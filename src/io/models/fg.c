#include "io/models/fg.h"

#include "base/dictionary.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "io/text/scanner.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    uint32_t arity, labels[MAX_ARITY], states[MAX_ARITY], listed;
    size_t size;
} heading;

static bool read_heading(scanner *in, heading *out) {
    out->size = 1;
    if (!scan_count(in, "the size of a scope", 0, MAX_ARITY, &out->arity))
        return false;
    for (uint32_t i = 0; i < out->arity; i++)
        if (!scan_count(in, "a variable's label", 0, UINT32_MAX, &out->labels[i]))
            return false;
    for (uint32_t i = 0; i < out->arity; i++) {
        if (!scan_count(in, "a cardinality", 1, MAX_CARDINALITY, &out->states[i]))
            return false;
        out->size = size_times(out->size, out->states[i]);
    }
    if (out->size > MAX_TABLE)
        return scanner_fail(in, "this table would have more entries than the limit of %d",
                            MAX_TABLE);
    return scan_count(in, "the number of entries", 0, out->size, &out->listed);
}

/* The first pass finds the variables: (label, cardinality) pairs, in order of label. */
static bool find_variables(scanner in, uint32_t factors, pool *scratch, uint32_t (**found)[2],
                           size_t *count) {
    dictionary seen = {.owner = scratch};
    size_t entries = 0;
    for (heading factor; factors > 0; factors--) {
        if (!read_heading(&in, &factor))
            return false;
        entries += factor.size;
        /* Entries left out are zeros, so a short file could ask for vast tables. */
        if (entries > MAX_UNLISTED + 16 * (size_t)(in.file.end - in.file.begin))
            return scanner_fail(&in,
                                "the tables so far have %zu entries, nearly all left out; the "
                                "limit is %d beyond 16 for each byte of the file",
                                entries, MAX_UNLISTED);
        for (uint32_t i = 0; i < factor.arity; i++) {
            const uint32_t number =
                dictionary_add(&seen, &factor.labels[i], sizeof factor.labels[i]);
            if (!pool_grow(scratch, *found, seen.count) || scratch->refused)
                return pool_ok(scratch, in.error);
            if (number == *count)
                memcpy((*found)[(*count)++], (uint32_t[]){factor.labels[i], factor.states[i]},
                       sizeof **found);
            if ((*found)[number][1] != factor.states[i])
                return scanner_fail(&in,
                                    "variable %u has %u states here, and %u in an earlier factor",
                                    factor.labels[i], factor.states[i], (*found)[number][1]);
        }
        for (size_t word = 0; word < 2 * (size_t)factor.listed; word++)
            if (!scan_word(&in, "a table's entry"))
                return false;
    }
    if (*count > 0)
        qsort(*found, *count, sizeof **found, compare_counts);
    return scanner_finish(&in, "the last factor");
}

/* Here the first variable varies fastest, so the scope is reversed. */
static bool read_factor(scanner *in, factor_graph *graph) {
    heading factor;
    uint32_t scope[MAX_ARITY], index = 0;
    if (!read_heading(in, &factor))
        return false;
    for (uint32_t i = 0; i < factor.arity; i++)
        graph_find_label(graph, factor.labels[i], &scope[factor.arity - 1 - i], NULL);
    if (!graph_table_size(graph, scope, factor.arity, &factor.size, in->error))
        return scanner_blame(in);
    double *entries = graph_add_table(graph, factor.size, in->error);
    if (!entries)
        return false;
    for (size_t i = 0; i < factor.size; i++)
        entries[i] = -INFINITY;
    for (uint32_t i = 0; i < factor.listed; i++) {
        if (!scan_count(in, "an entry's index", 0, factor.size - 1, &index))
            return false;
        if (!isinf(entries[index]))
            return scanner_fail(in, "entry %u of this table is given twice", index);
        if (!scan_potential(in, &entries[index]))
            return false;
    }
    return graph_add_factor(graph, scope, factor.arity, graph->tables - 1, in->error);
}

static bool read_graph(scanner *in, factor_graph *graph, pool *owner, warning_list *warnings,
                       pool *scratch) {
    uint32_t factors = 0, (*found)[2] = NULL;
    size_t count = 0;
    if (!scan_count(in, "the number of factors", 0, MAX_FACTORS, &factors) ||
        !find_variables(*in, factors, scratch, &found, &count))
        return false;
    uint32_t *cardinality = pool_array(scratch, uint32_t, count);
    uint32_t *labels = pool_array(owner, uint32_t, count);
    if (!pool_ok(scratch, in->error) || !pool_ok(owner, in->error))
        return false;
    for (size_t v = 0; v < count; v++) {
        labels[v] = found[v][0];
        cardinality[v] = found[v][1];
    }
    if (!graph_init(graph, owner, count, cardinality, 0, in->error))
        return scanner_blame(in);
    graph->labels = labels;
    for (uint32_t factor = 0; factor < factors; factor++) {
        if (!read_factor(in, graph))
            return false;
        if (warnings && graph_factor_is_void(graph, factor)) {
            scanner_warn(in, warnings, VOID_FACTOR, factor);
            warnings = NULL; /* the first is enough */
        }
    }
    return true;
}

bool fg_read(text_source source, factor_graph *graph, pool *owner, warning_list *warnings,
             settle_error *error) {
    pool scratch = {0};
    scanner in;
    const bool ok = scanner_open(&in, &scratch, source, error) &&
                    read_graph(&in, graph, owner, warnings, &scratch);
    pool_free(&scratch);
    return ok;
}
