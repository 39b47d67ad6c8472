/* A factor graph's factors in bulk, its tables and its names. */
#include "base/files.h"
#include "io/models/model_file.h"
#include "model/factor_batch.h"
#include "model/model.h"
#include "model/names.h"

bool settle_model_add_factors(settle_model *model, const settle_factors *factors,
                              settle_error *error) {
    if (!model_is_graph(model, error))
        return false;
    if (!factors)
        return fail_input(error, "settle_model_add_factors was given NULL");
    model->revision++; /* even a failure may have moved the arrays */
    return graph_add_batch(&model->graph, factors, error);
}

const double *settle_model_tables(const settle_model *model, size_t *count) {
    *count = model_is_graph(model, NULL) ? graph_entry_count(&model->graph) : 0;
    return *count > 0 ? model->graph.entries : NULL;
}

bool settle_model_set_tables(settle_model *model, size_t first, const double *values, size_t count,
                             bool logs, settle_error *error) {
    if (!model_is_graph(model, error) ||
        !graph_set_entries(&model->graph, first, values, count, logs, error))
        return false;
    model->revision +=
        model->lattice.neighbours && model->revision == 0; /* it is a lattice no more */
    return true;
}

size_t settle_model_factor_count(const settle_model *model) {
    return model_is_graph(model, NULL) ? model->graph.factors : 0;
}

bool settle_model_factor(const settle_model *model, size_t index, settle_factor *out,
                         settle_error *error) {
    if (!model_is_graph(model, error))
        return false;
    const factor_graph *graph = &model->graph;
    if (index >= graph->factors)
        return fail_input(error, "there is no factor %zu: the model has %u, numbered from 0", index,
                          graph->factors);
    *out = (settle_factor){factor_kind_name(graph_kind(graph, index)), graph_arity(graph, index),
                           graph_scope(graph, index), graph->first_entry[graph->table_of[index]],
                           graph_entries(graph, index)};
    return true;
}

bool settle_model_save(const settle_model *model, const char *path, settle_error *error) {
    pool scratch = {0};
    text content = {.owner = &scratch};
    const bool ok = model_is_graph(model, error) &&
                    model_file_write(&model->graph, model->beta, path, &content, error) &&
                    file_write(path, &content, error);
    pool_free(&scratch);
    return ok;
}

bool settle_json_is_model(const char *path) {
    return path && model_json_recognise(path);
}

size_t settle_model_states(const settle_model *model, size_t variable) {
    return model_is_graph(model, NULL) && variable < model->graph.variables
               ? model->graph.cardinality[variable]
               : 0;
}

size_t settle_model_variable_label(const settle_model *model, size_t index) {
    return settle_model_states(model, index) > 0 && model->graph.labels ? model->graph.labels[index]
                                                                        : index;
}

const char *settle_model_variable_name(const settle_model *model, size_t variable) {
    return settle_model_states(model, variable) > 0 && model->graph.names
               ? variable_name_in(&model->graph, (uint32_t)variable, NULL)
               : NULL;
}

const char *settle_model_state_name(const settle_model *model, size_t variable, size_t state) {
    return state < settle_model_states(model, variable) && model->graph.names
               ? state_name_in(&model->graph, (uint32_t)variable, (uint32_t)state, NULL)
               : NULL;
}

bool settle_model_find_name(const settle_model *model, const char *name, uint32_t *variable,
                            settle_error *error) {
    return model_is_graph(model, error) &&
           find_typed_variable(&model->graph, span_of(name), variable, error);
}

bool settle_model_find_state(const settle_model *model, size_t variable, const char *name,
                             int32_t *state, settle_error *error) {
    if (settle_model_states(model, variable) == 0)
        return fail_input(error, "there is no variable %zu", variable);
    return find_state(&model->graph, (uint32_t)variable, span_of(name), (uint32_t *)state, error);
}
