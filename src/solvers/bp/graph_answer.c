/* From the general engine's messages to a result. */
#include "solve/answer.h"
#include "solvers/bp/graph_engine.h"

#include <math.h>

bool graph_evaluate(engine *base, double *score, settle_error *error) {
    readout *reader = graph_fetch(base, error);
    return reader && readout_evaluate(reader, base->watch, score, error);
}

/* From the last check, for a grid that was lowered to this engine. */
static bool map_failures(graph_engine *self, settle_error *error) {
    const reduced_graph *reduced = &self->reader.reduced;
    const grid_model *grid = &self->base.model->grid;
    settle_result *result = self->base.watch->result;
    if (self->base.model->kind != MODEL_GRID || result->status == SETTLE_CONVERGED)
        return true;
    float *by_site = answer_by_site(result, grid, ARRAY_UNCONVERGED, SETTLE_FLOAT32, 0);
    const bool large = engine_maps_residuals(&self->base);
    if (!pool_ok(&result->memory, error) ||
        !buffer_read(self->base.work, large ? self->residuals : self->failures, self->staging,
                     self->layout.bundle_count * self->layout.lanes * sizeof(float), error))
        return false;
    for (uint32_t edge = 0; edge < reduced->edges; edge++) {
        if (!part_owns(&self->part, reduced->variable_of[edge]))
            continue;
        const float value = self->staging[self->layout.slot_of[edge]];
        by_site[reduced->variable_of[edge]] +=
            large ? (float)(value > self->base.settings->tolerance) : value;
    }
    ranks_overlay(self->base.ranks, by_site, reduced->variables * sizeof *by_site);
    return true;
}

/* A float cannot hold the small difference of two deep messages, and its own check cannot tell. */
static void audit_rounding(graph_engine *self) {
    const float deep = -1000, noticeable = 1e-3F;
    const engine *base = &self->base;
    settle_result *result = base->watch->result;
    if (base->step.log_floor > deep || base->settings->task == TASK_MAP ||
        result->status != SETTLE_CONVERGED)
        return;
    const float move = host_check(&self->reader.host, 1).beliefs.largest;
    if (move > fmaxf(noticeable, 10 * base->settings->tolerance))
        result_warn(
            result,
            "the model's logs are too large for float32, whose rounding moves a marginal by "
            "%.1g or more; the schedule \"residual\" and the exact solver use double precision",
            (double)move);
}

bool graph_answer(engine *base, settle_error *error) {
    graph_engine *self = (graph_engine *)base;
    if (!map_failures(self, error) || !graph_fetch(base, error))
        return false;
    audit_rounding(self);
    return readout_answer(&self->reader, base->watch, error);
}
