#include "model/reduced_graph.h"

#include "base/numbers.h"
#include "model/domains.h"
#include "model/scale.h"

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

static void add_factor(network *net, uint32_t original) {
    const factor_graph *graph = net->graph;
    size_t states = 0;
    for (uint32_t slot = graph->first_slot[original]; slot < graph->first_slot[original + 1];
         slot++) {
        const uint32_t variable = graph->scope[slot], edge = net->edges;
        if (graph->cardinality[variable] == 1)
            continue;
        net->variable_of[edge] = variable;
        net->factor_of[edge] = net->factors;
        net->first_value[edge + 1] = net->first_value[edge] + graph->cardinality[variable];
        states += graph->cardinality[variable];
        net->edges++;
    }
    net->widest_scope = size_max(net->widest_scope, states);
    net->original[net->factors] = original;
    net->first_edge[++net->factors] = net->edges;
}

/* The largest finite entry less the smallest. */
static double finite_range(const double *entries, size_t count, bool *has_zeros) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        const bool zero = isinf(entries[i]);
        *has_zeros |= zero;
        low = !zero && entries[i] < low ? entries[i] : low;
        high = entries[i] > high ? entries[i] : high;
    }
    return high > low ? high - low : 0;
}

static void set_scale(network *net, double scale) {
    const factor_graph *graph = net->graph;
    for (size_t i = 0; scale != net->scale && i < graph->first_entry[graph->tables]; i++)
        net->own_entries[i] = scaled(graph->entries[i], net->beta * scale);
    net->scale = scale;
}

bool network_build(network *net, pool *owner, const factor_graph *graph, double beta, bool rescaled,
                   settle_error *error) {
    const size_t slots = graph->first_slot[graph->factors],
                 entries = graph->first_entry[graph->tables];
    *net = (network){.graph = graph,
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
    net->unary = pool_array(owner, double, net->states);
    if (beta == 1 && !rescaled)
        net->scale = 1;
    else
        net->entries = net->own_entries = pool_array(owner, double, entries);
    if (!pool_ok(owner, error))
        return false;
    set_scale(net, 1);

    for (uint32_t factor = 0, variable = 0; factor < graph->factors; factor++)
        if (free_variables(graph, factor, &variable) > 1)
            add_factor(net, factor);
    buckets_fill(&net->incident, owner, net->variable_of, NULL, net->edges, net->variables);
    return pool_ok(owner, error);
}

static void fold_unaries(network *net) {
    const factor_graph *graph = net->graph;
    net->constant = net->beta * graph->log_constant;
    for (uint32_t state = 0; state < net->states; state++)
        net->unary[state] = scaled(graph->unary[state], net->beta);
    for (uint32_t factor = 0, variable = 0; factor < graph->factors; factor++) {
        const uint32_t count = free_variables(graph, factor, &variable);
        const double *table = graph_table(graph, factor);
        if (count == 0)
            net->constant += scaled(table[0], net->beta);
        for (uint32_t k = 0; count == 1 && k < net->cardinality[variable]; k++)
            net->unary[net->first_state[variable] + k] += scaled(table[k], net->beta);
    }
}

static bool repeats_table(const network *net, uint32_t factor) {
    return factor > 0 && network_table(net, factor) == network_table(net, factor - 1);
}

static void rescale(network *net) {
    gap_census unaries = {0}, tables = {0};
    double gap = 0;
    for (uint32_t v = 0; v < net->variables; v++)
        census_add(&unaries, top_gap(net->unary + net->first_state[v], net->cardinality[v]));
    for (uint32_t factor = 0; factor < net->factors; factor++) {
        if (!repeats_table(net, factor))
            gap = net->beta * top_gap(graph_table(net->graph, net->original[factor]),
                                      network_entries(net, factor));
        census_add(&tables, gap);
    }
    set_scale(net, scale_for(unaries, tables));
    net->constant *= net->scale;
    for (uint32_t state = 0; state < net->states; state++)
        net->unary[state] *= net->scale;
}

/* Around loops of hard constraints messages fall without bound, hence a floor. No message of a
 * tree may reach it, and one of those can carry all the evidence and all the entropy there is. */
static void survey(network *net) {
    bool unary_zeros = false;
    double total = 0, range = 0;
    net->widest_range = 0;
    for (uint32_t v = 0; v < net->variables; v++) {
        range = finite_range(net->unary + net->first_state[v], net->cardinality[v], &unary_zeros);
        net->widest_range = fmax(net->widest_range, range);
        total += range + log(net->cardinality[v]);
    }
    for (uint32_t factor = 0; factor < net->factors; factor++) {
        if (!repeats_table(net, factor))
            range = finite_range(network_table(net, factor), network_entries(net, factor),
                                 &net->has_zeros);
        net->widest_range = fmax(net->widest_range, range);
        total += range;
    }
    net->log_floor = -FLOOR_MARGIN - total;
}

bool network_observe(network *net, bool *feasible, settle_error *error) {
    fold_unaries(net);
    if (net->rescaled)
        rescale(net);
    survey(net);
    for (uint32_t v = 0; v < net->variables; v++)
        for (uint32_t k = 0; net->graph->observed[v] >= 0 && k < net->cardinality[v]; k++)
            if (k != (uint32_t)net->graph->observed[v])
                net->unary[net->first_state[v] + k] = -INFINITY;

    pool scratch = {0};
    domains live;
    const bool ok = domains_init(&live, &scratch, net, error);
    *feasible = ok && !isinf(net->constant) && domains_propagate_all(&live);
    for (uint32_t state = 0; *feasible && state < net->states; state++)
        if (!live.alive[state])
            net->unary[state] = -INFINITY;
    pool_free(&scratch);
    return ok;
}

double network_factor_value(const network *net, size_t factor, const int32_t *labels) {
    const uint32_t *scope = network_scope(net, factor);
    size_t entry = 0;
    for (uint32_t slot = 0; slot < network_arity(net, factor); slot++)
        entry = entry * net->cardinality[scope[slot]] + (size_t)labels[scope[slot]];
    return network_table(net, factor)[entry];
}

double network_score(const network *net, const int32_t *labels) {
    double score = net->constant;
    for (uint32_t v = 0; v < net->variables; v++)
        score += net->unary[net->first_state[v] + (uint32_t)labels[v]];
    for (uint32_t factor = 0; factor < net->factors; factor++)
        score += network_factor_value(net, factor, labels);
    return score;
}

bool network_breadth_first(const network *net, uint32_t root, uint32_t *order,
                           settle_error *error) {
    pool scratch = {0};
    bool *seen = pool_array(&scratch, bool, net->variables);
    if (!pool_ok(&scratch, error))
        return false;
    for (uint32_t next = 0, count = 0; next < net->variables; next++) {
        if (next == count) {
            while (seen[root])
                root = (root + 1) % net->variables;
            seen[order[count++] = root] = true;
        }
        for (uint32_t i = net->incident.start[order[next]];
             i < net->incident.start[order[next] + 1]; i++) {
            const uint32_t factor = net->factor_of[net->incident.item[i]];
            for (uint32_t edge = net->first_edge[factor]; edge < net->first_edge[factor + 1];
                 edge++)
                if (!seen[net->variable_of[edge]])
                    seen[order[count++] = net->variable_of[edge]] = true;
        }
    }
    pool_free(&scratch);
    return true;
}
