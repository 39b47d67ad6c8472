#include "solvers/bp/splitting.h"

#include "solvers/bp/forest.h"
#include "solvers/bp/grid_plan.h"

/* A block of the coarsest grid must lie within one slab. */
static size_t grain(const settle_options *options) {
    return (size_t)1 << (grid_levels(option_count(options, "levels"), option_task(options)) - 1);
}

static bool has_no_loops(const settle_model *model) {
    bool forest = false;
    if (!model_slab(model).ranks)
        return is_forest(model, &forest, NULL) && forest;
    const grid_model whole = grid_outline(&model->grid);
    return grid_edges(&whole) < grid_sites(&whole);
}

static const char *obstacle(const settle_model *model, const settle_options *options,
                            unsigned wanted, size_t parts) {
    bp_settings settings;
    if (!bp_settings_read(&settings, options, NULL))
        return "its settings are wrong"; /* which the plan then says */
    if (settings.schedule->form == FORM_RINGS || settings.schedule->form == FORM_SERIAL)
        return "this schedule is not split";
    if (has_no_loops(model))
        return "a model with no loops is not split";
    const bool lattice = model->lattice.neighbours && !settings.general;
    if (!lattice && !grid_suits(model, &settings))
        return model_slab(model).ranks ? "the general engine takes no slabs" : NULL;
    if (settings.task == TASK_MAP && (lattice || model->grid.ising))
        return "the best state of spins is polished whole; solver.engine \"general\" splits it";
    if (wanted & (WANT_MESSAGES | WANT_FACTOR_MARGINALS))
        return "a grid's messages and factor marginals are saved whole; solver.engine \"general\" "
               "splits it";
    return (lattice ? shape_layers(model->lattice) : model->grid.part.whole) < parts
               ? "the grid has fewer rows or slices than there are ranks"
               : NULL;
}

const splitting bp_splitting = {obstacle, grain};

bool bp_cut_model(solver_context *context, settle_error *error) {
    const settle_model *whole = context->model;
    settle_model *part = pool_copy(context->memory, whole, 1, sizeof *whole);
    context->model = part;
    return pool_ok(context->memory, error) &&
           grid_cut(&whole->grid, (cutting){context->ranks, grain(context->options)}, &part->grid,
                    context->memory, error);
}
