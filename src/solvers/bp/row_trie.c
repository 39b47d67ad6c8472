#include "solvers/bp/row_trie.h"

#include <math.h>
#include <string.h>

size_t trie_most_rows(const factor_graph *graph, uint32_t factor) {
    if (graph_kind(graph, factor) != FACTOR_POTTS)
        return graph_entries(graph, factor);
    const size_t states = graph->cardinality[*graph_scope(graph, factor)];
    return states * states;
}

/* Writes the states of a row, in sorted order, and returns its entry in the factor's table. */
static size_t read_row(const factor_graph *graph, uint32_t factor, size_t row, uint32_t *states) {
    const uint32_t arity = graph_arity(graph, factor), *scope = graph_scope(graph, factor);
    if (graph_kind(graph, factor) == FACTOR_ROWS) {
        const uint32_t *listed = graph_rows(graph, factor);
        const size_t entry = listed[graph_entries(graph, factor) * arity + row];
        memcpy(states, listed + entry * arity, arity * sizeof *states);
        return entry;
    }
    for (size_t slot = arity, rest = row; slot-- > 0; rest /= graph->cardinality[scope[slot]])
        states[slot] = (uint32_t)(rest % graph->cardinality[scope[slot]]);
    return graph_kind(graph, factor) == FACTOR_POTTS ? states[0] == states[1] : row;
}

static void add_row(row_trie *self, uint32_t arity, const uint32_t *states) {
    bool branched = self->rows == 0;
    for (uint32_t slot = 0, parent = 0; slot < arity; slot++) {
        trie_level *level = &self->levels[slot];
        branched = branched || level->state[level->count - 1] != states[slot];
        if (branched) {
            level->parent[level->count] = parent;
            level->state[level->count++] = states[slot];
        }
        parent = (uint32_t)level->count - 1;
    }
}

void trie_build(row_trie *out, pool *owner, const factor_graph *graph, uint32_t factor) {
    const uint32_t arity = graph_arity(graph, factor);
    const size_t most = trie_most_rows(graph, factor),
                 first = graph->first_entry[graph->table_of[factor]];
    uint32_t *states = pool_array(owner, uint32_t, arity),
             *room = pool_array(owner, uint32_t, 2 * most * arity);
    *out = (row_trie){0, pool_array(owner, uint32_t, most), pool_array(owner, trie_level, arity)};
    if (owner->refused)
        return;
    for (size_t slot = 0; slot < arity; slot++)
        out->levels[slot] = (trie_level){0, room + 2 * slot * most, room + (2 * slot + 1) * most};
    for (size_t row = 0; row < most; row++) {
        const size_t entry = first + read_row(graph, factor, row, states);
        if (isinf(graph->entries[entry]))
            continue;
        add_row(out, arity, states);
        out->entries[out->rows++] = (uint32_t)entry;
    }
}
