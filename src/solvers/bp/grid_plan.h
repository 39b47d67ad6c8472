/* How the grid kernels take a model: whether they can, their layout, and their method. */
#ifndef SETTLE_SOLVERS_BP_GRID_PLAN_H
#define SETTLE_SOLVERS_BP_GRID_PLAN_H

#include "device/device.h"
#include "model/model.h"
#include "solvers/bp/settings.h"

typedef struct {
    grid_layout layout;
    shape form;
    size_t sites;    /* as stored, with margins and padding */
    uint32_t values; /* floats in a message */
    uint32_t method, scratch_rows;
    bool equal_edges;
} grid_plan;

/* If not, the model is lowered to the general engine. */
bool grid_suits(const settle_model *model, const bp_settings *settings);
grid_plan grid_plan_for(const settle_model *model, const bp_settings *settings,
                        const settle_device *device);

/* Each edge's weight times the smoothness's own, right edges first. */
void grid_edge_weights(const grid_model *grid, float *out);
/* 2 K^2 floats: the costs less their least, which is returned, and then exp(-beta weight cost). */
double grid_cost_table(const settle_model *model, float *out);

/* The sum of each site's least cost, which the kernels leave out; infinite if a site has no state
 * left. */
double grid_least_cost(const grid_model *grid);
/* For min-sum on a grid of costs; see scale.h. */
double grid_scale(const settle_model *model);
/* Fills a grid of half the size, whose sites are 2 x 2 blocks. */
void grid_coarsen(const grid_model *fine, grid_model *coarse);

#endif
