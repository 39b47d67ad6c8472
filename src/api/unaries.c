/* The setters of unaries: a model's, and those of one solver alone. */
#include "api/handle.h"

#include "base/limits.h"
#include "io/arrays/npy.h"

static bool set_graph_unaries(factor_graph *graph, const ndarray *array, settle_error *error) {
    if (array->rank != 2 || array->shape[0] != graph->variables || array->shape[1] != graph->widest)
        return fail_input(error, "the unaries are %s, and must be %u x %u",
                          ndarray_shape(array).text, graph->variables, graph->widest);
    for (size_t i = 0; i < array->count; i++)
        if (!(ndarray_at(array, i) < 1e20))
            return fail_input(error, "the unary at %s is %g", ndarray_place(array, i).text,
                              ndarray_at(array, i));
    for (size_t v = 0; v < graph->variables; v++)
        for (size_t k = 0; k < graph->cardinality[v]; k++)
            graph->unary[graph->first_state[v] + k] = ndarray_at(array, v * graph->widest + k);
    return true;
}

static void fill_unaries(grid_model *grid, const ndarray *array) {
    double costs[MAX_GRID_STATES];
    grid->base_cost = 0;
    if (grid->ising)
        ndarray_to_floats(array, grid->unary);
    for (size_t site = 0; !grid->ising && site < grid_sites(grid); site++) {
        for (size_t k = 0; k < grid->states; k++)
            costs[k] = ndarray_at(array, site * grid->states + k);
        grid_set_costs(grid, site, costs);
    }
}

static bool set_grid_unaries(grid_model *grid, const ndarray *array, settle_error *error) {
    ndarray wanted = {0};
    const size_t axes = grid_axes(grid, wanted.shape);
    wanted.shape[axes] = grid->ising ? 1 : grid->states;
    wanted.rank = axes + 1;
    if (array->rank < axes || memcmp(array->shape, wanted.shape, axes * sizeof(size_t)) != 0 ||
        array->count != grid_unaries(grid))
        return fail_input(error, "the unaries are %s, and must be %s", ndarray_shape(array).text,
                          ndarray_shape(&wanted).text);
    pool scratch = {0};
    grid_model trial = *grid;
    trial.unary = pool_array(&scratch, float, array->count);
    if (trial.unary)
        fill_unaries(&trial, array);
    const bool ok = pool_ok(&scratch, error) && grid_check(&trial, error);
    if (ok) {
        memcpy(grid->unary, trial.unary, array->count * sizeof *trial.unary);
        grid->base_cost = trial.base_cost;
    }
    pool_free(&scratch);
    return ok;
}

bool settle_model_set_unaries(settle_model *model, const settle_array *values,
                              settle_error *error) {
    ndarray array;
    if (!ndarray_view(values, "the unaries", &array, error))
        return false;
    if (model && model->kind == MODEL_GRID)
        return set_grid_unaries(&model->grid, &array, error);
    return model_is_graph(model, error) && set_graph_unaries(&model->graph, &array, error);
}

static void release(pool *owner, unary_set unaries) {
    pool_release(owner, unaries.of_graph);
    pool_release(owner, unaries.of_grid);
}

bool settle_solver_set_unaries(settle_solver *solver, const settle_array *values,
                               settle_error *error) {
    const settle_model *model = solver->model;
    pool *memory = &solver->memory;
    unary_set next = {0};
    if (values && model->kind == MODEL_GRAPH)
        next.of_graph =
            pool_array(memory, double, model->graph.first_state[model->graph.variables]);
    if (values && model->kind == MODEL_GRID)
        next.of_grid = pool_array(memory, float, grid_unaries(&model->grid));
    settle_model target = model_under(model, &(question){.unaries = next});
    if (values && !(pool_ok(memory, error) && settle_model_set_unaries(&target, values, error))) {
        release(memory, next);
        return false;
    }
    next.base_cost = next.of_grid ? target.grid.base_cost : 0;
    release(memory, solver->own.unaries);
    solver->own.unaries = next;
    return true;
}
