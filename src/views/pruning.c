#include "views/pruning.h"

#include <math.h>
#include <string.h>

/* A row must sum to 1 as nearly as a float could tell. */
static const double TOLERANCE = 2e-7;

/* Whether a factor is a distribution of its last variable, for all states of the others. */
static bool is_conditional(const factor_graph *graph, uint32_t factor) {
    const uint32_t arity = graph_arity(graph, factor);
    if (arity == 0 || graph_kind(graph, factor) != FACTOR_TABLE)
        return false;
    const size_t states = graph->cardinality[graph_scope(graph, factor)[arity - 1]];
    const double *table = graph_table(graph, factor);
    for (size_t row = 0; row < graph_entries(graph, factor); row += states) {
        double sum = 0;
        for (size_t i = row; i < row + states; i++)
            sum += exp(table[i]);
        if (!(fabs(sum - 1) <= TOLERANCE))
            return false;
    }
    return true;
}

/* A variable with one factor left knows which from the XOR of its factors' numbers. */
static void remove_barren(pruning *out, const factor_graph *graph, const bool *needed,
                          pool *scratch) {
    uint32_t *degree = pool_array(scratch, uint32_t, graph->variables),
             *last_factor = pool_array(scratch, uint32_t, graph->variables),
             *pending = pool_array(scratch, uint32_t, graph->variables), count = 0;
    if (scratch->refused)
        return;
    for (uint32_t factor = 0; factor < graph->factors; factor++)
        for (uint32_t slot = graph->first_slot[factor]; slot < graph->first_slot[factor + 1];
             slot++) {
            degree[graph->scope[slot]]++;
            last_factor[graph->scope[slot]] ^= factor;
        }
    for (uint32_t v = 0; v < graph->variables; v++)
        if (degree[v] == 1)
            pending[count++] = v;
    while (count > 0) {
        const uint32_t leaf = pending[--count], factor = last_factor[leaf];
        if (degree[leaf] != 1 || needed[leaf] || graph_has_unary(graph, leaf) ||
            graph->scope[graph->first_slot[factor + 1] - 1] != leaf ||
            !is_conditional(graph, factor))
            continue;
        out->removed[factor] = out->summed_out[leaf] = true;
        for (uint32_t slot = graph->first_slot[factor]; slot < graph->first_slot[factor + 1];
             slot++) {
            last_factor[graph->scope[slot]] ^= factor;
            if (--degree[graph->scope[slot]] == 1)
                pending[count++] = graph->scope[slot];
        }
    }
}

static void list_remaining(pruning *out, const factor_graph *graph) {
    out->first_slot = pool_array(&out->memory, uint32_t, (size_t)graph->factors + 1);
    out->scope = pool_array(&out->memory, uint32_t, graph->first_slot[graph->factors]);
    out->table_of = pool_array(&out->memory, uint32_t, graph->factors);
    for (uint32_t factor = 0; !out->memory.refused && factor < graph->factors; factor++) {
        if (out->removed[factor])
            continue;
        const uint32_t arity = graph_arity(graph, factor), first = out->first_slot[out->factors];
        memcpy(out->scope + first, graph_scope(graph, factor), arity * sizeof *out->scope);
        out->table_of[out->factors] = graph->table_of[factor];
        out->first_slot[++out->factors] = first + arity;
    }
}

bool pruning_update(pruning *self, const factor_graph *whole, const bool *needed, bool *changed,
                    settle_error *error) {
    pool scratch = {0};
    pruning fresh = {0};
    fresh.removed = pool_array(&fresh.memory, bool, whole->factors);
    fresh.summed_out = pool_array(&fresh.memory, bool, whole->variables);
    if (!fresh.memory.refused)
        remove_barren(&fresh, whole, needed, &scratch);
    bool ok = pool_ok(&fresh.memory, error) && pool_ok(&scratch, error);
    *changed = ok && (!self->removed || memcmp(self->removed, fresh.removed, whole->factors) != 0);
    if (*changed) {
        list_remaining(&fresh, whole);
        ok = pool_ok(&fresh.memory, error);
    }
    pool_free(ok && *changed ? &self->memory : &fresh.memory);
    if (ok && *changed)
        *self = fresh;
    pool_free(&scratch);
    return ok;
}

void pruning_apply(const pruning *self, factor_graph *graph) {
    graph->factors = self->factors;
    graph->first_slot = self->first_slot;
    graph->scope = self->scope;
    graph->table_of = self->table_of;
    for (uint32_t v = 0; v < graph->variables; v++)
        graph->observed[v] = self->summed_out[v] ? 0 : graph->observed[v];
}
