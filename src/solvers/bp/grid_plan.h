/* How the grid kernels take a model: whether they can, their layout, and their method. For a slab,
 * they speak of the whole grid, and all ranks must call them. */
#ifndef SETTLE_SOLVERS_BP_GRID_PLAN_H
#define SETTLE_SOLVERS_BP_GRID_PLAN_H

#include "device/workspace.h"
#include "model/model.h"
#include "solvers/bp/settings.h"

typedef struct {
    grid_layout layout;
    shape form;
    size_t local_floats;       /* that a work-group has for its scratch */
    size_t layer_sites, sites; /* as stored, with margins and padding */
    bool ratios;               /* a message is one ratio, as in bp_update.cl, and not K logs */
    uint32_t values;           /* floats in a message */
    uint32_t method, scratch_rows;
    bool equal_edges;
    bool past_cache; /* see grid_flood.cl */
} grid_plan;

/* If not, the model is lowered to the general engine. */
bool grid_suits(const settle_model *model, const bp_settings *settings);
grid_plan grid_plan_for(const settle_model *model, const bp_settings *settings,
                        const settle_device *device);

/* One more row of scratch than the method needs. */
void grid_plan_add_row(grid_plan *plan);

enum { GRID_DEFINES = 10 };
/* What the kernels on a grid are specialised by, ending with a nameless one. */
void grid_defines(const grid_plan *plan, const grid_model *grid, define out[static GRID_DEFINES]);

/* Writes each edge's weight, times the smoothness's own, and any table. The table's least cost is
 * taken off, and `left_out` gets its sum over the edges. */
bool grid_upload_edges(const settle_model *model, workspace *work, buffer edges, buffer table,
                       double *left_out, settle_error *error);

/* The sum of each site's least cost, which the kernels leave out; infinite if a site has no state
 * left. */
double grid_least_cost(const grid_model *grid);
/* For min-sum; see scale.h. */
double grid_scale(const settle_model *model);
/* The most grids in a coarse-to-fine start, from solver.levels. */
static inline uint32_t grid_levels(uint32_t given, inference_task task) {
    return given ? given : task == TASK_MAP ? 5 : 1;
}
/* Fills a grid of half the size, whose sites are blocks with sides of 2. */
bool grid_coarsen(const grid_model *fine, grid_model *coarse, settle_error *error);

#endif
