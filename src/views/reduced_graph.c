#include "views/reduced_graph.h"

#include "base/numbers.h"
#include "base/system.h"
#include "views/scale.h"

#include <math.h>

static double scaled(double entry, double beta) {
    return isinf(entry) ? entry : beta * entry;
}

/* How many of a factor's variables have a choice of states, and the last of them. */
static uint32_t free_variables(const factor_graph *graph, size_t factor, uint32_t *last) {
    uint32_t count = 0;
    for (uint32_t slot = graph->first_slot[factor]; slot < graph->first_slot[factor + 1]; slot++)
        if (graph->cardinality[graph->scope[slot]] > 1) {
            *last = graph->scope[slot];
            count++;
        }
    return count;
}

static void add_factor(reduced_graph *reduced, uint32_t original) {
    const factor_graph *graph = reduced->graph;
    size_t states = 0;
    for (uint32_t slot = graph->first_slot[original]; slot < graph->first_slot[original + 1];
         slot++) {
        const uint32_t variable = graph->scope[slot], edge = reduced->edges;
        if (graph->cardinality[variable] == 1)
            continue;
        reduced->variable_of[edge] = variable;
        reduced->factor_of[edge] = reduced->factors;
        reduced->first_value[edge + 1] = reduced->first_value[edge] + graph->cardinality[variable];
        states += graph->cardinality[variable];
        reduced->edges++;
    }
    reduced->widest_scope = size_max(reduced->widest_scope, states);
    reduced->original[reduced->factors] = original;
    reduced->first_edge[++reduced->factors] = reduced->edges;
}

static void set_scale(reduced_graph *reduced, double scale) {
    const factor_graph *graph = reduced->graph;
    const bool stale = scale != reduced->scale || reduced->table_revision != graph->table_revision;
    for (size_t i = 0; stale && reduced->own_entries && i < graph_entry_count(graph); i++)
        reduced->own_entries[i] = scaled(graph->entries[i], reduced->beta * scale);
    reduced->scale = scale;
    reduced->table_revision = graph->table_revision;
}

bool reduced_build(reduced_graph *reduced, pool *owner, const factor_graph *graph, double beta,
                   bool rescaled, settle_error *error) {
    const size_t slots = graph->first_slot[graph->factors],
                 entries = graph->first_entry[graph->tables];
    *reduced =
        (reduced_graph){.graph = graph,
                        .beta = beta,
                        .rescaled = rescaled,
                        .variables = graph->variables,
                        .states = graph->first_state[graph->variables],
                        .cardinality = graph->cardinality,
                        .first_state = graph->first_state,
                        .entries = graph->entries,
                        .original = pool_array(owner, uint32_t, graph->factors),
                        .first_edge = pool_array(owner, uint32_t, (size_t)graph->factors + 1),
                        .variable_of = pool_array(owner, uint32_t, slots),
                        .factor_of = pool_array(owner, uint32_t, slots),
                        .first_value = pool_array(owner, size_t, slots + 1)};
    reduced->unary = pool_array(owner, double, reduced->states);
    if (beta == 1 && !rescaled)
        reduced->scale = 1;
    else
        reduced->entries = reduced->own_entries = pool_array(owner, double, entries);
    if (!pool_ok(owner, error))
        return false;
    set_scale(reduced, 1);

    for (uint32_t factor = 0, variable = 0; factor < graph->factors; factor++)
        if (free_variables(graph, factor, &variable) > 1)
            add_factor(reduced, factor);
    buckets_fill(&reduced->incident, owner, reduced->variable_of, NULL, reduced->edges,
                 reduced->variables);
    return pool_ok(owner, error);
}

static void fold_unaries(reduced_graph *reduced) {
    const factor_graph *graph = reduced->graph;
    reduced->constant = reduced->beta * graph->log_constant;
    for (uint32_t state = 0; state < reduced->states; state++)
        reduced->unary[state] = scaled(graph->unary[state], reduced->beta);
    for (uint32_t factor = 0, variable = 0; factor < graph->factors; factor++) {
        const uint32_t count = free_variables(graph, factor, &variable);
        const double *table = graph_table(graph, factor);
        if (count == 0)
            reduced->constant += scaled(table[0], reduced->beta);
        for (uint32_t k = 0; count == 1 && k < reduced->cardinality[variable]; k++)
            reduced->unary[reduced->first_state[variable] + k] += scaled(table[k], reduced->beta);
    }
}

static bool repeats_table(const reduced_graph *reduced, uint32_t factor) {
    return factor > 0 && reduced_table(reduced, factor) == reduced_table(reduced, factor - 1);
}

double reduced_gap_scale(const reduced_graph *reduced) {
    gap_total unaries = {0}, tables = {0};
    double gap = 0;
    for (uint32_t v = 0; v < reduced->variables; v++)
        gap_total_add(&unaries,
                      top_gap(reduced->unary + reduced->first_state[v], reduced->cardinality[v]));
    for (uint32_t factor = 0; factor < reduced->factors; factor++) {
        if (!repeats_table(reduced, factor))
            gap = reduced->beta * top_gap(graph_table(reduced->graph, reduced->original[factor]),
                                          reduced_entries(reduced, factor));
        gap_total_add(&tables, gap);
    }
    return scale_for(unaries, tables);
}

static void rescale(reduced_graph *reduced) {
    set_scale(reduced, reduced_gap_scale(reduced));
    reduced->constant *= reduced->scale;
    for (uint32_t state = 0; state < reduced->states; state++)
        reduced->unary[state] *= reduced->scale;
}

/* Around loops of hard constraints messages fall without bound, hence a floor. No message of a
 * tree may reach it, and one of those can carry all the evidence and all the entropy there is. */
static void set_log_floor(reduced_graph *reduced) {
    bool unary_zeros = false;
    double total = 0, range = 0;
    reduced->widest_range = 0;
    for (uint32_t v = 0; v < reduced->variables; v++) {
        range = finite_range(reduced->unary + reduced->first_state[v], reduced->cardinality[v],
                             &unary_zeros);
        reduced->widest_range = fmax(reduced->widest_range, range);
        total += range + log(reduced->cardinality[v]);
    }
    for (uint32_t factor = 0; factor < reduced->factors; factor++) {
        if (!repeats_table(reduced, factor))
            range = finite_range(reduced_table(reduced, factor), reduced_entries(reduced, factor),
                                 &reduced->has_zeros);
        reduced->has_zeros |= reduced_kind(reduced, factor) == FACTOR_ROWS;
        reduced->widest_range = fmax(reduced->widest_range, range);
        total += range;
    }
    reduced->log_floor = -FLOOR_MARGIN - total;
}

void reduced_refresh(reduced_graph *reduced) {
    fold_unaries(reduced);
    if (reduced->rescaled)
        rescale(reduced);
    else
        set_scale(reduced, 1);
    set_log_floor(reduced);
    for (uint32_t v = 0; v < reduced->variables; v++)
        for (uint32_t k = 0; reduced->graph->observed[v] >= 0 && k < reduced->cardinality[v]; k++)
            if (k != (uint32_t)reduced->graph->observed[v])
                reduced->unary[reduced->first_state[v] + k] = -INFINITY;
}

/* Each stage reads what the one before has asked for. */
void reduced_fetch_ahead(const reduced_graph *reduced, const uint32_t *order, size_t count) {
    const buckets *incident = &reduced->incident;
    if (count <= 8)
        return;
    fetch_soon(&incident->start[order[8]]);
    fetch_soon(&incident->item[incident->start[order[6]]]);
    for (uint32_t i = incident->start[order[4]]; i < incident->start[order[4] + 1]; i++) {
        fetch_soon(&reduced->factor_of[incident->item[i]]);
        fetch_soon(&reduced->variable_of[incident->item[i]]);
    }
    for (uint32_t i = incident->start[order[2]]; i < incident->start[order[2] + 1]; i++)
        fetch_soon(&reduced->first_edge[reduced->factor_of[incident->item[i]]]);
}

bool reduced_breadth_first(const reduced_graph *reduced, uint32_t root, uint32_t *order,
                           settle_error *error) {
    pool scratch = {0};
    bool *seen = pool_array(&scratch, bool, reduced->variables);
    if (!pool_ok(&scratch, error))
        return false;
    for (uint32_t next = 0, count = 0; next < reduced->variables; next++) {
        if (next == count) {
            while (seen[root])
                root = (root + 1) % reduced->variables;
            seen[order[count++] = root] = true;
        }
        reduced_fetch_ahead(reduced, order + next, count - next);
        for (uint32_t i = reduced->incident.start[order[next]];
             i < reduced->incident.start[order[next] + 1]; i++) {
            const uint32_t factor = reduced->factor_of[reduced->incident.item[i]];
            for (uint32_t edge = reduced->first_edge[factor];
                 edge < reduced->first_edge[factor + 1]; edge++)
                if (!seen[reduced->variable_of[edge]])
                    seen[order[count++] = reduced->variable_of[edge]] = true;
        }
    }
    pool_free(&scratch);
    return true;
}
