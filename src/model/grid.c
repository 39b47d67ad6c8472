#include "model/grid.h"

#include "base/limits.h"
#include "base/numbers.h"

#include <math.h>

bool grid_init(grid_model *grid, pool *owner, size_t rows, size_t cols, size_t states, bool ising,
               settle_error *error) {
    if (rows < 1 || cols < 1 || rows > MAX_SIDE || cols > MAX_SIDE || rows * cols > MAX_VARIABLES)
        return fail_input(error,
                          "a grid of %zu x %zu is outside the limits: 1 to %d a side, and %d sites",
                          rows, cols, MAX_SIDE, MAX_VARIABLES);
    if (states < 2 || states > MAX_GRID_STATES)
        return fail_input(error, "a grid may have 2 to %d states, not %zu", MAX_GRID_STATES,
                          states);
    *grid = (grid_model){(uint32_t)rows, (uint32_t)cols, (uint32_t)states, ising,
                         .smooth = {.weight = 1}};
    grid->unary = pool_array(owner, float, grid_unaries(grid));
    grid->right = pool_array(owner, float, grid_rights(grid));
    grid->down = pool_array(owner, float, grid_downs(grid));
    if (!pool_ok(owner, error))
        return false;
    for (size_t i = 0; !ising && i < grid_rights(grid); i++)
        grid->right[i] = 1;
    for (size_t i = 0; !ising && i < grid_downs(grid); i++)
        grid->down[i] = 1;
    return true;
}

void grid_set_costs(grid_model *grid, size_t site, const double *costs) {
    const double large = 256; /* a float's steps there are 3e-5 */
    double least = INFINITY;
    for (size_t k = 0; k < grid->states; k++)
        least = costs[k] < least ? costs[k] : least;
    const double base = fabs(least) > large && isfinite(least) ? least : 0;
    grid->base_cost += base;
    for (size_t k = 0; k < grid->states; k++)
        grid->unary[site * grid->states + k] =
            costs[k] - base > 1e20 ? INFINITY : (float)(costs[k] - base);
}

static bool check_values(const char *name, const float *values, size_t count, size_t cols,
                         size_t depth, bool infinite_cost, settle_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(values[i]) <= 1e20F) && !(infinite_cost && values[i] > 0))
            return fail_input(
                error,
                "%s at row %zu, column %zu (from 0) is %g; it must be finite, and within 1e20",
                name, i / depth / cols, i / depth % cols, (double)values[i]);
    return true;
}

bool grid_check(const grid_model *grid, settle_error *error) {
    const size_t depth = grid->ising ? 1 : grid->states;
    return check_values(grid->ising ? "the field" : "a cost", grid->unary, grid_unaries(grid),
                        grid->cols, depth, !grid->ising, error) &&
           check_values("the right edge", grid->right, grid_rights(grid), grid->cols - 1, 1, false,
                        error) &&
           check_values("the down edge", grid->down, grid_downs(grid), grid->cols, 1, false,
                        error) &&
           check_values("the smoothness table", grid->smooth.table,
                        grid->smooth.table ? depth * depth : 0, depth, 1, true, error);
}

double smoothness_cost(const grid_model *grid, uint32_t a, uint32_t b) {
    const smoothness *smooth = &grid->smooth;
    const double gap = fabs((double)a - b);
    if (smooth->kind == SMOOTH_TABLE) {
        const double cost = smooth->table[a * grid->states + b];
        return isinf(cost) ? cost : smooth->weight * cost;
    }
    if (smooth->kind == SMOOTH_POTTS)
        return a == b ? 0 : smooth->weight;
    return smooth->weight * fmin(smooth->kind == SMOOTH_LINEAR ? gap : gap * gap, smooth->truncate);
}

/* The sites and weight of edge `index`, counting right edges first. */
static float edge_at(const grid_model *grid, size_t index, uint32_t ends[2]) {
    const bool right = index < grid_rights(grid);
    ends[0] = (uint32_t)(right ? index + index / (grid->cols - 1) : index - grid_rights(grid));
    ends[1] = ends[0] + (right ? 1 : grid->cols);
    return right ? grid->right[index] : grid->down[ends[0]];
}

static double edge_cost(const grid_model *grid, float weight, uint32_t a, uint32_t b) {
    if (grid->ising)
        return a == b ? -weight : weight;
    const double cost = smoothness_cost(grid, a, b);
    return isinf(cost) ? cost : weight * cost;
}

double grid_energy(const grid_model *grid, const int32_t *labels) {
    double energy = grid->base_cost;
    for (size_t site = 0; site < grid_sites(grid); site++)
        energy += grid->unary[site * grid->states + (size_t)labels[site]];
    for (size_t edge = 0; edge < grid_rights(grid) + grid_downs(grid); edge++) {
        uint32_t ends[2];
        const float weight = edge_at(grid, edge, ends);
        energy += edge_cost(grid, weight, (uint32_t)labels[ends[0]], (uint32_t)labels[ends[1]]);
    }
    return energy;
}

void grid_lower_unaries(const grid_model *grid, factor_graph *graph) {
    for (size_t i = 0; i < grid_sites(grid) * grid->states; i++)
        graph->unary[i] = !grid->ising ? -grid->unary[i]
                          : i % 2      ? -grid->unary[i / 2]
                                       : grid->unary[i / 2];
    graph->log_constant = -grid->base_cost;
}

bool grid_lower(const grid_model *grid, factor_graph *graph, pool *owner, settle_error *error) {
    if (!graph_init(graph, owner, grid_sites(grid), NULL, grid->states, error))
        return false;
    grid_lower_unaries(grid, graph);
    float last_weight = NAN;
    for (size_t edge = 0; edge < grid_rights(grid) + grid_downs(grid); edge++) {
        uint32_t ends[2];
        const float weight = edge_at(grid, edge, ends);
        if (weight != last_weight) {
            double *entry = graph_add_table(graph, (size_t)grid->states * grid->states, error);
            if (!entry)
                return false;
            for (uint32_t a = 0; a < grid->states; a++)
                for (uint32_t b = 0; b < grid->states; b++)
                    *entry++ = -edge_cost(grid, weight, a, b);
        }
        last_weight = weight;
        if (!graph_add_factor(graph, ends, 2, graph->tables - 1, error))
            return false;
    }
    return true;
}
