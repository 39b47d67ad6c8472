#include "solve/query.h"

#include "base/numbers.h"

static bool find_site(const settle_model *model, size_t label, uint32_t *variable,
                      settle_error *error) {
    const factor_graph sites = {
        .variables = model->kind == MODEL_GRID ? (uint32_t)grid_sites(&model->grid) : 0};
    return graph_find_label(model->kind == MODEL_GRID ? &sites : &model->graph, label, variable,
                            error);
}

static const uint32_t *read_key(const solver_context *context, const option_value *given,
                                settle_error *error) {
    const settle_model *model = context->model;
    uint32_t *variables = pool_array(context->memory, uint32_t, given->count);
    bool *seen =
        pool_array(context->memory, bool,
                   model->kind == MODEL_GRID ? grid_sites(&model->grid) : model->graph.variables);
    bool ok = pool_ok(context->memory, error);
    for (size_t i = 0; ok && i < given->count; i++) {
        ok =
            find_site(model, (size_t)given->list[i], &variables[i], error) &&
            (!seen[variables[i]] || fail_input(error, REPEATED_IN_QUERY, (uint32_t)given->list[i]));
        if (ok)
            seen[variables[i]] = true;
        else
            error_prefix(error, "solver.query: ");
    }
    return ok ? variables : NULL;
}

size_t query_cells(const settle_model *model, const uint32_t *variables, size_t count) {
    size_t cells = 1;
    for (size_t i = 0; i < count; i++)
        cells =
            size_times(cells, model->kind == MODEL_GRID ? model->grid.states
                                                        : model->graph.cardinality[variables[i]]);
    return cells;
}

bool query_read(const solver_context *context, const uint32_t **variables, size_t *count,
                settle_error *error) {
    const settle_model *model = context->model;
    const inference_task task = option_task(context->options);
    const option_value *given = option_get(context->options, "query");
    *count = 0;
    if (!task_has_query(task))
        return true;
    if (!given->type && !model->question.query.variables)
        return fail_input(error,
                          "the task \"%s\" needs the variables to ask about: give a UAI query file "
                          "as --query or problem.query, a list as solver.query, or names as --ask",
                          option_text(context->options, "task"));
    *variables = given->type ? read_key(context, given, error) : model->question.query.variables;
    *count = given->type ? given->count : model->question.query.count;
    return *variables &&
           (task != TASK_JOINT || query_cells(model, *variables, *count) <= MAX_TABLE ||
            fail_input(error,
                       "the joint marginal of these %zu variables would have more than %d entries; "
                       "ask about fewer, or draw samples",
                       *count, MAX_TABLE));
}

const char *task_array(inference_task task) {
    static const char *const arrays[] = {[TASK_MAR] = ARRAY_MARGINALS,
                                         [TASK_MAP] = ARRAY_LABELS,
                                         [TASK_PR] = "",
                                         [TASK_MMAP] = ARRAY_QUERY_LABELS,
                                         [TASK_SAMPLE] = ARRAY_SAMPLES,
                                         [TASK_JOINT] = ARRAY_JOINT};
    return arrays[task];
}
