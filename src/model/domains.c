#include "model/domains.h"

#include "base/limits.h"

#include <math.h>
#include <string.h>

bool domains_init(domains *live, pool *owner, const network *net, settle_error *error) {
    *live = (domains){.net = net,
                      .alive = pool_array(owner, bool, net->states),
                      .size = pool_array(owner, uint32_t, net->variables),
                      .trail = pool_array(owner, removal, net->states),
                      .pending = pool_array(owner, uint32_t, net->factors),
                      .is_pending = pool_array(owner, bool, net->factors),
                      .supported = pool_array(owner, bool, net->widest_scope)};
    if (!pool_ok(owner, error))
        return false;
    for (uint32_t v = 0; v < net->variables; v++)
        for (uint32_t state = net->first_state[v]; state < net->first_state[v + 1]; state++) {
            live->alive[state] = !isinf(net->unary[state]);
            live->size[v] += live->alive[state];
        }
    return true;
}

static void schedule(domains *live, uint32_t factor) {
    if (!live->is_pending[factor])
        live->pending[live->pending_count++] = factor;
    live->is_pending[factor] = true;
}

static bool remove_state(domains *live, uint32_t variable, uint32_t state) {
    const network *net = live->net;
    if (!live->alive[net->first_state[variable] + state])
        return true;
    live->alive[net->first_state[variable] + state] = false;
    live->trail[live->removed++] = (removal){variable, state};
    for (uint32_t i = net->incident.start[variable];
         net->has_zeros && i < net->incident.start[variable + 1]; i++)
        schedule(live, net->factor_of[net->incident.item[i]]);
    return --live->size[variable] > 0;
}

static bool revise(domains *live, uint32_t factor) {
    const network *net = live->net;
    const uint32_t arity = network_arity(net, factor), *scope = network_scope(net, factor);
    const size_t *first = net->first_value + net->first_edge[factor];
    const double *table = network_table(net, factor);
    uint32_t states[MAX_ARITY] = {0};
    memset(live->supported, 0, first[arity] - first[0]);
    for (size_t entry = 0, size = network_entries(net, factor); entry < size;
         entry++, network_next_entry(net, factor, states)) {
        bool possible = !isinf(table[entry]);
        for (uint32_t slot = 0; possible && slot < arity; slot++)
            possible = live->alive[net->first_state[scope[slot]] + states[slot]];
        for (uint32_t slot = 0; possible && slot < arity; slot++)
            live->supported[first[slot] - first[0] + states[slot]] = true;
    }
    for (uint32_t slot = 0; slot < arity; slot++)
        for (uint32_t k = 0; k < net->cardinality[scope[slot]]; k++)
            if (!live->supported[first[slot] - first[0] + k] && !remove_state(live, scope[slot], k))
                return false;
    return true;
}

static bool propagate(domains *live, bool consistent) {
    while (live->pending_count > 0) {
        const uint32_t factor = live->pending[--live->pending_count];
        consistent = consistent && revise(live, factor);
        live->is_pending[factor] = false;
    }
    return consistent;
}

bool domains_propagate_all(domains *live) {
    for (uint32_t v = 0; v < live->net->variables; v++)
        if (live->size[v] == 0)
            return false;
    for (uint32_t factor = 0; live->net->has_zeros && factor < live->net->factors; factor++)
        schedule(live, factor);
    return propagate(live, true);
}

bool domains_exclude(domains *live, uint32_t variable, uint32_t state) {
    return propagate(live, remove_state(live, variable, state));
}

bool domains_assign(domains *live, uint32_t variable, uint32_t state) {
    bool consistent = true;
    for (uint32_t k = 0; consistent && k < live->net->cardinality[variable]; k++)
        consistent = k == state || remove_state(live, variable, k);
    return propagate(live, consistent);
}

void domains_undo(domains *live, size_t removed) {
    while (live->removed > removed) {
        const removal last = live->trail[--live->removed];
        live->alive[live->net->first_state[last.variable] + last.state] = true;
        live->size[last.variable]++;
    }
}
