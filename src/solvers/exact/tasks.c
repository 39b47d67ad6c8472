#include "solvers/exact/tasks.h"

#include "base/numbers.h"
#include "solve/query.h"
#include "views/factor.h"

#include <math.h>

bool findings_start(findings *out, pool *owner, const network *net, exact_task asked,
                    size_t samples, settle_error *error) {
    size_t cells = 1;
    *out = (findings){0};
    if (asked.task == TASK_MAR) {
        out->of_leaves = pool_array(owner, double, net->first_entry[net->shape.leaves]);
    } else if (asked.task == TASK_JOINT) {
        for (size_t i = 0; i < asked.count; i++)
            cells *= net->shape.states[asked.variables[i]];
        out->of_root = pool_array(owner, double, cells);
    } else if (asked.task != TASK_PR) {
        out->assignments = asked.task == TASK_SAMPLE ? samples : 1;
        out->states = pool_alloc(owner, out->assignments, net->shape.variables * sizeof(int32_t));
    }
    return pool_ok(owner, error);
}

void findings_restore_states(findings *found, const network *net) {
    int32_t *state = found->states;
    for (size_t row = 0; row < found->assignments; row++)
        for (size_t v = 0; v < net->shape.variables; v++, state++)
            *state = network_state(net, v, (size_t)*state);
}

static bool answer_all_marginals(const findings *found, const network *net, settle_result *result,
                                 settle_error *error) {
    pool scratch = {0};
    marginal_set all;
    bool ok =
        marginal_set_init(&all, &scratch, net->reduced, net->narrowed ? NULL : result, error) &&
        network_marginals(net, found->of_leaves, &all, error);
    all.log_z = found->log_z;
    ok = ok && answer_marginals(net->reduced, &all, result, error);
    pool_free(&scratch);
    return ok;
}

bool findings_answer_factors(const findings *found, const network *net, settle_result *result,
                             settle_error *error) {
    pool scratch = {0};
    marginal_set all;
    const bool ok = marginal_set_init(&all, &scratch, net->reduced, result, error) &&
                    network_marginals(net, found->of_leaves, &all, error);
    if (ok)
        answer_factor_marginals(net->reduced, &all, result);
    pool_free(&scratch);
    return ok;
}

static void add_samples(const findings *found, const network *net, settle_result *result) {
    const size_t variables = net->shape.variables;
    int32_t *samples =
        result_add(result, ARRAY_SAMPLES, SETTLE_INT32, found->assignments, variables);
    if (samples)
        memcpy(samples, found->states, found->assignments * variables * sizeof *samples);
}

static void add_query(const reduced_graph *reduced, exact_task asked, settle_result *result) {
    const uint32_t *labels = reduced->graph->labels;
    int32_t *query = result_add(result, ARRAY_QUERY, SETTLE_INT32, asked.count);
    for (size_t i = 0; query && i < asked.count; i++)
        query[i] = (int32_t)(labels ? labels[asked.variables[i]] : asked.variables[i]);
}

/* From the states that were chosen, or else from the query's joint marginal. */
static void add_best_states(const findings *found, const network *net, exact_task asked,
                            settle_result *result) {
    const uint32_t *counts = net->shape.states;
    const size_t best =
        found->of_root ? largest_of(found->of_root, (size_t)axes_entries(&found->root.axes, counts))
                       : 0;
    int32_t *states = result_add(result, ARRAY_QUERY_LABELS, SETTLE_INT32, asked.count);
    for (size_t i = 0; states && i < asked.count; i++) {
        const uint32_t variable = asked.variables[i],
                       stride = layout_stride(&found->root, variable);
        states[i] = found->of_root ? network_state(net, variable,
                                                   stride ? best / stride % counts[variable] : 0)
                                   : found->states[variable];
    }
    result->log_score = found->log_z + (found->of_root ? log(found->of_root[best]) : 0);
}

/* As in a factor's table, the last variable varies fastest. */
static void add_joint(const findings *found, const network *net, exact_task asked,
                      settle_result *result) {
    const uint32_t *cardinality = net->reduced->cardinality, *states = net->shape.states;
    int32_t *shape = result_add(result, ARRAY_JOINT_SHAPE, SETTLE_INT32, asked.count);
    size_t cells = 1, live_cells = 1;
    for (size_t i = 0; shape && i < asked.count; i++) {
        shape[i] = (int32_t)cardinality[asked.variables[i]];
        cells *= cardinality[asked.variables[i]];
        live_cells *= states[asked.variables[i]];
    }
    float *joint = result_add(result, ARRAY_JOINT, SETTLE_FLOAT32, cells);
    for (size_t cell = 0; shape && joint && cell < live_cells; cell++) {
        size_t from = 0, to = 0, rest = cell;
        for (size_t i = 0; i < asked.count; i++) {
            const uint32_t variable = asked.variables[i];
            const size_t left = rest % states[variable];
            from += left * layout_stride(&found->root, variable);
            to = to * cardinality[variable] + (size_t)network_state(net, variable, left);
            rest /= states[variable];
        }
        joint[to] = (float)found->of_root[from];
    }
}

bool findings_answer(findings *found, const network *net, exact_task asked, settle_result *result,
                     settle_error *error) {
    const reduced_graph *reduced = net->reduced;
    findings_restore_states(found, net);
    if (asked.task == TASK_MAR)
        return answer_all_marginals(found, net, result, error);
    if (asked.task == TASK_MAP)
        return answer_assignment(reduced, found->states, assignment_score(reduced, found->states),
                                 result, error);
    if (asked.task == TASK_MMAP)
        add_best_states(found, net, asked, result);
    else
        result->log_z = found->log_z;
    if (asked.task == TASK_SAMPLE)
        add_samples(found, net, result);
    if (task_has_query(asked.task))
        add_query(reduced, asked, result);
    if (asked.task == TASK_JOINT)
        add_joint(found, net, asked, result);
    return pool_ok(&result->memory, error);
}
