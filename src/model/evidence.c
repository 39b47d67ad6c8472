#include "model/evidence.h"

void evidence_observe(const evidence *all, size_t sample, factor_graph *graph) {
    evidence_copy(graph, NULL, 0, graph->observed, NULL);
    for (size_t i = all->first[sample]; i < all->first[sample + 1]; i++) {
        int32_t *observed = &graph->observed[all->pairs[i][0]];
        const int32_t state = (int32_t)all->pairs[i][1];
        const bool agrees = *observed < 0 || *observed == state;
        *observed = agrees ? state : INT32_MAX; /* two states at once leave none */
    }
}

bool evidence_copy(const factor_graph *graph, const int32_t *states, size_t count, int32_t *out,
                   settle_error *error) {
    if (states && count != graph->variables)
        return fail_input(error, "the evidence has %zu states, and the model %u variables", count,
                          graph->variables);
    for (uint32_t v = 0; states && v < graph->variables; v++)
        if (states[v] < -1 || states[v] >= (int32_t)graph->cardinality[v])
            return fail_input(error, "variable %u has states 0 to %u, and the evidence says %d",
                              graph->labels ? graph->labels[v] : v, graph->cardinality[v] - 1,
                              states[v]);
    for (uint32_t v = 0; v < graph->variables; v++)
        out[v] = states ? states[v] : -1;
    return true;
}
