#include "solvers/exact/width_check.h"

#include "base/numbers.h"
#include "solvers/exact/tree.h"

#include <math.h>

/* The most patches in each check; about a third as many come out. A graph that lies flat needs
 * more.
 */
static const uint32_t PATCHES[] = {1024, 16384};

/* By which a greedy order of the patches must be too dear, since a search would find a better one.
 */
static const double MARGIN = 0x1p12;

/* Whether a site has all of its states, and is coupled to the next in each direction. */
static bool is_coupled(const grid_model *grid, size_t row, size_t col) {
    const size_t site = row * grid->cols + col;
    for (size_t k = 0; !grid->ising && k < grid->states; k++)
        if (isinf(grid->unary[site * grid->states + k]))
            return false;
    return grid->right[site - row] != 0 && grid->down[site] != 0;
}

/* Any tree for a square has a tensor over as many sites as lie along its side. */
static bool has_wide_square(const grid_model *grid, double most_cost) {
    const size_t side = (size_t)(log2(fmax(most_cost, 1)) / log2(fmax(grid->states, 2))) + 1;
    if (side >= size_min(grid->rows, grid->cols) || grid->states < 2 ||
        (!grid->ising && grid->smooth.weight == 0))
        return false;
    const size_t top = (grid->rows - side) / 2, left = (grid->cols - side) / 2;
    for (size_t i = 0; i < side * side; i++)
        if (!is_coupled(grid, top + i / side, left + i % side))
            return false;
    return true;
}

bool model_is_too_wide(const settle_model *model, double most_cost) {
    const bool grid = model->kind == MODEL_GRID;
    const double tensors = grid ? (double)(grid_sites(&model->grid) + grid_edges(&model->grid))
                                : (double)model->graph.variables + model->graph.factors;
    return 3 * STEP_COST * tensors > most_cost ||
           (grid && has_wide_square(&model->grid, most_cost));
}

typedef struct {
    uint32_t parent, size;
} patch;

static uint32_t patch_of(patch *patches, uint32_t variable) {
    while (patches[variable].parent != variable)
        variable = patches[variable].parent = patches[patches[variable].parent].parent;
    return variable;
}

/* Leaves are taken in a scattered order, so that patches grow alike in all directions. */
static void grow_patches(const network_shape *shape, uint32_t least, patch *patches) {
    static const uint64_t prime = 2654435761; /* above any count of leaves */
    for (uint32_t v = 0; v < shape->variables; v++)
        patches[v] = (patch){v, 1};
    for (uint64_t i = 0; i < shape->leaves; i++) {
        const size_t leaf = i * prime % shape->leaves;
        for (uint32_t j = 1; j < leaf_rank(shape, leaf); j++) {
            const uint32_t a = patch_of(patches, leaf_axes(shape, leaf)[0]),
                           b = patch_of(patches, leaf_axes(shape, leaf)[j]),
                           larger = patches[a].size > patches[b].size ? a : b,
                           smaller = a + b - larger;
            if (a == b || patches[smaller].size >= least)
                continue;
            patches[smaller].parent = larger;
            patches[larger].size += patches[smaller].size;
        }
    }
}

/* Each patch of `least` variables or more becomes one of two states. `number` is by variable. */
static void join_patches(const network_shape *shape, uint32_t least, patch *patches,
                         uint32_t *number, network_shape *out) {
    for (uint32_t v = 0; v < shape->variables; v++)
        if (patches[v].parent == v && patches[v].size >= least) {
            out->states[out->variables] = 2;
            number[v] = out->variables++;
        }
    for (uint32_t leaf = 0; leaf < shape->leaves; leaf++) {
        axis_list met;
        met.count = 0;
        for (uint32_t i = 0; i < leaf_rank(shape, leaf); i++) {
            const uint32_t own = patch_of(patches, leaf_axes(shape, leaf)[i]);
            if (patches[own].size >= least && !axes_have(&met, number[own]))
                axes_add(&met, number[own]);
        }
        if (met.count < 2)
            continue;
        memcpy(out->axes + out->first_axis[out->leaves], met.axis, met.count * sizeof *met.axis);
        out->first_axis[out->leaves + 1] = out->first_axis[out->leaves] + met.count;
        out->leaves++;
    }
}

static bool check_patches(const network_shape *shape, uint32_t most_patches, double most_cost,
                          bool *too_wide, settle_error *error) {
    const uint32_t least = (uint32_t)divide_up(shape->variables, most_patches);
    pool scratch = {0};
    patch *patches = pool_array(&scratch, patch, shape->variables);
    uint32_t *number = pool_array(&scratch, uint32_t, shape->variables);
    network_shape merged = {.states = pool_array(&scratch, uint32_t, most_patches),
                            .roles = pool_array(&scratch, uint8_t, most_patches),
                            .first_axis = pool_array(&scratch, uint32_t, (size_t)shape->leaves + 1),
                            .axes =
                                pool_array(&scratch, uint32_t, shape->first_axis[shape->leaves])};
    elimination order = {.complete = true};
    bool ok = pool_ok(&scratch, error);
    if (ok) {
        grow_patches(shape, least, patches);
        join_patches(shape, least, patches, number, &merged);
        ok = elimination_find(
            &order, &scratch, &merged,
            (elimination_terms){LEAST_FILL, .most_work = fmin(MARGIN * most_cost, LARGEST_STEP)},
            error);
    }
    *too_wide = !order.complete;
    pool_free(&scratch);
    return ok;
}

bool network_is_too_wide(const network_shape *shape, double most_cost, bool *too_wide,
                         settle_error *error) {
    *too_wide = false;
    for (size_t i = 0; i < COUNT_OF(PATCHES) && !*too_wide && shape->variables > 2 * PATCHES[i];
         i++)
        if (!check_patches(shape, PATCHES[i], most_cost, too_wide, error))
            return false;
    return true;
}
