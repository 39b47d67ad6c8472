#include "views/lattice.h"

#include "base/limits.h"

static double coupling_of(const factor_graph *graph, size_t edge) {
    return graph_table(graph, edge)[0];
}

bool lattice_view(settle_model **view, const settle_model *model, pool *owner,
                  settle_error *error) {
    const factor_graph *graph = &model->graph;
    *view = NULL;
    if (!model->lattice.neighbours || model->revision > 0)
        return true;
    settle_model *volume = pool_array(owner, settle_model, 1);
    if (!pool_ok(owner, error))
        return false;
    *volume = (settle_model){.kind = MODEL_GRID, .beta = model->beta};
    grid_model *grid = &volume->grid;
    if (!grid_init(grid, owner, model->lattice, graph->widest, graph->widest == 2, error))
        return false;
    for (size_t edge = 0; edge < graph->factors; edge++)
        grid->edges[edge] = (float)(coupling_of(graph, edge) / (grid->ising ? 2 : 1));
    *view = volume;
    return true;
}

/* J [x = x'] is J less the cost J [x != x'], or J / 2 more than (J / 2) s s'. */
bool lattice_update(settle_model *view, const settle_model *model) {
    const factor_graph *graph = &model->graph;
    grid_model *grid = &view->grid;
    double costs[MAX_GRID_STATES] = {0};
    grid->base_cost = 0;
    for (size_t edge = 0; edge < graph->factors; edge++)
        grid->base_cost -= grid->edges[edge];
    for (size_t site = 0; site < graph->variables; site++) {
        const int32_t observed = graph->observed[site];
        const double *logs = graph->unary + site * grid->states;
        for (int32_t k = 0; k < (int32_t)grid->states; k++)
            costs[k] = observed < 0 || k == observed ? -logs[k] : INFINITY;
        if (grid->ising) {
            grid->unary[site] = (float)((costs[1] - costs[0]) / 2);
            grid->base_cost += (costs[0] + costs[1]) / 2;
        } else {
            grid_set_costs(grid, site, costs);
        }
    }
    return isfinite(grid->base_cost);
}
