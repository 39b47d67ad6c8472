#include "solvers/bp/host.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

bool host_bp_init(host_bp *host, pool *owner, const network *net, bool max_product,
                  settle_error *error) {
    size_t largest_table = 0;
    for (uint32_t factor = 0; factor < net->factors; factor++)
        largest_table = size_max(largest_table, network_entries(net, factor));
    *host = (host_bp){net,
                      max_product,
                      pool_array(owner, double, net->first_value[net->edges]),
                      pool_array(owner, double, net->states),
                      pool_array(owner, double, net->widest_scope),
                      pool_array(owner, double, largest_table),
                      pool_array(owner, double, 3 * (size_t)net->graph->widest)};
    return pool_ok(owner, error);
}

void host_believe(host_bp *host, uint32_t variable) {
    const network *net = host->net;
    double *belief = host->beliefs + net->first_state[variable];
    memcpy(belief, net->unary + net->first_state[variable],
           net->cardinality[variable] * sizeof *belief);
    for (uint32_t i = net->incident.start[variable]; i < net->incident.start[variable + 1]; i++) {
        const double *message = host->messages + net->first_value[net->incident.item[i]];
        for (uint32_t k = 0; k < net->cardinality[variable]; k++)
            belief[k] += message[k];
    }
}

void host_believe_all(host_bp *host) {
    for (uint32_t variable = 0; variable < host->net->variables; variable++)
        host_believe(host, variable);
}

void host_load_cavities(host_bp *host, uint32_t factor) {
    const network *net = host->net;
    double *cavity = host->cavities;
    for (uint32_t edge = net->first_edge[factor]; edge < net->first_edge[factor + 1]; edge++) {
        const uint32_t variable = net->variable_of[edge];
        for (uint32_t k = 0; k < net->cardinality[variable]; k++)
            *cavity++ = host->beliefs[net->first_state[variable] + k] -
                        host->messages[net->first_value[edge] + k];
    }
}

void host_join(host_bp *host, uint32_t factor, uint32_t except) {
    const network *net = host->net;
    const size_t size = network_entries(net, factor);
    const uint32_t first = net->first_edge[factor];
    memcpy(host->joint, network_table(net, factor), size * sizeof *host->joint);
    size_t run = 1; /* entries for which this edge's state stays the same */
    for (uint32_t edge = net->first_edge[factor + 1]; edge-- > first;) {
        const uint32_t states = net->cardinality[net->variable_of[edge]];
        const double *cavity = host->cavities + (net->first_value[edge] - net->first_value[first]);
        for (double *entry = host->joint; edge != except && entry < host->joint + size;)
            for (uint32_t k = 0; k < states; k++)
                for (size_t i = 0; i < run; i++)
                    *entry++ += cavity[k];
        run *= states;
    }
}

void host_project(host_bp *host, uint32_t edge, double *out) {
    const network *net = host->net;
    const uint32_t factor = net->factor_of[edge], states = net->cardinality[net->variable_of[edge]];
    const size_t size = network_entries(net, factor);
    size_t run = 1;
    for (uint32_t later = edge + 1; later < net->first_edge[factor + 1]; later++)
        run *= net->cardinality[net->variable_of[later]];
    for (uint32_t k = 0; k < states; k++) {
        double top = -INFINITY, sum = 0;
        for (size_t start = k * run; start < size; start += states * run)
            for (size_t i = start; i < start + run; i++)
                top = host->joint[i] > top ? host->joint[i] : top;
        out[k] = top;
        if (host->max_product || isinf(top))
            continue;
        for (size_t start = k * run; start < size; start += states * run)
            for (size_t i = start; i < start + run; i++)
                sum += exp(host->joint[i] - top);
        out[k] += log(sum);
    }
}

void host_normalise(const host_bp *host, uint32_t variable, double *message) {
    const network *net = host->net;
    const uint32_t states = net->cardinality[variable];
    for (uint32_t k = 0; k < states; k++)
        if (isinf(net->unary[net->first_state[variable] + k]))
            message[k] = -INFINITY;
    const double total = log_sum_exp(message, states);
    for (uint32_t k = 0; k < states; k++)
        message[k] = fmax(message[k] - total, net->log_floor);
}

void host_candidate(host_bp *host, uint32_t edge, double *candidate) {
    host_load_cavities(host, host->net->factor_of[edge]);
    host_join(host, host->net->factor_of[edge], edge);
    host_project(host, edge, candidate);
    host_normalise(host, host->net->variable_of[edge], candidate);
}

double host_residual(const host_bp *host, uint32_t edge, const double *candidate) {
    const network *net = host->net;
    double residual = 0;
    for (uint32_t k = 0; k < net->cardinality[net->variable_of[edge]]; k++)
        residual = fmax(residual,
                        fabs(exp(candidate[k]) - exp(host->messages[net->first_value[edge] + k])));
    return residual;
}

double host_move(const host_bp *host, uint32_t variable, const double *after) {
    const uint32_t states = host->net->cardinality[variable];
    const double *before = host->beliefs + host->net->first_state[variable];
    const double total_before = log_sum_exp(before, states),
                 total_after = log_sum_exp(after, states);
    double move = 0;
    for (uint32_t k = 0; k < states; k++) {
        if (isinf(before[k]))
            continue;
        const double was = before[k] - total_before, is = after[k] - total_after;
        move = fmax(fmax(move, fabs(exp(is) - exp(was))),
                    fmin(FAINT_STATE * (is - was + LOG_SLACK * was), 1));
    }
    return move;
}

double host_belief_move(host_bp *host, uint32_t edge, const double *candidate) {
    const network *net = host->net;
    const uint32_t variable = net->variable_of[edge];
    for (uint32_t k = 0; k < net->cardinality[variable]; k++)
        host->row[k] = host->beliefs[net->first_state[variable] + k] +
                       (candidate[k] - host->messages[net->first_value[edge] + k]);
    return host_move(host, variable, host->row);
}

static void note(bp_tally *seen, double residual, double tolerance) {
    seen->unconverged += residual > tolerance;
    seen->largest = fmaxf(seen->largest, (float)residual);
}

bp_findings host_check(host_bp *host, double tolerance) {
    const network *net = host->net;
    double *candidate = host->row + net->graph->widest, *proposed = candidate + net->graph->widest;
    bp_findings found = {0};
    host_believe_all(host);
    for (uint32_t v = 0; v < net->variables; v++) {
        memcpy(proposed, net->unary + net->first_state[v], net->cardinality[v] * sizeof *proposed);
        for (uint32_t i = net->incident.start[v]; i < net->incident.start[v + 1]; i++) {
            const uint32_t edge = net->incident.item[i];
            host_candidate(host, edge, candidate);
            const double residual = host_residual(host, edge, candidate);
            note(&found.messages, residual, tolerance);
            found.messages.moving +=
                residual > tolerance || host_belief_move(host, edge, candidate) > tolerance;
            for (uint32_t k = 0; k < net->cardinality[v]; k++)
                proposed[k] += candidate[k];
        }
        note(&found.beliefs, host_move(host, v, proposed), tolerance);
    }
    return found;
}
