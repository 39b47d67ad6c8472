/* Building a model from a caller's arrays. */
#include "problems/problem.h"

#include <math.h>

void settle_model_free(settle_model *model) {
    if (model)
        pool_free(&model->memory);
}

settle_model *settle_model_new_graph(size_t variables, const uint32_t *cardinalities,
                                     settle_error *error) {
    settle_model *model = model_new(MODEL_GRAPH, error);
    if (!model || graph_init(&model->graph, &model->memory, variables, cardinalities, 0, error))
        return model;
    settle_model_free(model);
    return NULL;
}

bool settle_model_add_factor(settle_model *model, const uint32_t *scope, size_t arity,
                             const double *table, size_t size, settle_error *error) {
    size_t needed = 0;
    double ignored = 0;
    if (!model_is_graph(model, error))
        return false;
    if (!table || (!scope && arity))
        return fail_input(error, "a factor needs a scope and a table");
    factor_graph *graph = &model->graph;
    if (!graph_table_size(graph, scope, arity, &needed, error))
        return fail_within(error, "factor %u: ", graph->factors);
    if (size != needed)
        return fail_input(error, "factor %u: its table has %zu entries, and its scope needs %zu",
                          graph->factors, size, needed);
    for (size_t i = 0; i < size; i++)
        if (!potential_to_log(table[i], &ignored, error))
            return fail_within(error, "factor %u, entry %zu: ", graph->factors, i);
    model->revision++;
    double *entries = graph_add_table(graph, size, error);
    for (size_t i = 0; entries && i < size; i++)
        entries[i] = log(table[i]);
    if (!entries || !graph_add_factor(graph, scope, arity, graph->tables - 1, error))
        return false;
    if (!model->warnings.count && graph_factor_is_void(graph, graph->factors - 1))
        warning_add(&model->warnings, VOID_FACTOR, graph->factors - 1);
    return pool_ok(&model->memory, error);
}

bool settle_model_find_variable(const settle_model *model, size_t label, size_t *index,
                                settle_error *error) {
    uint32_t variable = 0;
    if (!model_is_graph(model, error) || !graph_find_label(&model->graph, label, &variable, error))
        return false;
    *index = variable;
    return true;
}
