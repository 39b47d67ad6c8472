/* From the general engine's messages to a result, by way of the device or of the host. */
#include "solvers/bp/graph_engine.h"

#include <math.h>

/* Whether floats can answer at all: only while the logs are of a modest size. */
static bool may_use_device(const graph_engine *self) {
    enum { DEEPEST = 100 };
    const engine *base = &self->base;
    return !base->ranks && base->settings->readout != READOUT_HOST &&
           base->step.log_floor >= -FLOOR_MARGIN - DEEPEST;
}

/* Floats lose about 1e-7 on each factor, if beta leaves them the digits to tell the model's own. So
 * the host's doubles are kept for where ln Z is the task, or where they cost next to nothing. */
static bool sums_on_device(const graph_engine *self) {
    enum { WORTH_THE_DEVICE = 1 << 20, LONGEST_SUM = 1 << 16 };
    const bp_settings *settings = self->base.settings;
    const graph_layout *layout = &self->layout;
    if (!may_use_device(self) || settings->task == TASK_MAP ||
        layout->largest_table > LONGEST_SUM || self->base.found.floor_binds ||
        fabs(self->reader.reduced.beta) < 0.1)
        return false;
    return settings->readout == READOUT_DEVICE ||
           (settings->task == TASK_MAR &&
            layout->products * layout->lanes + 4 * reduced_values(&self->reader.reduced) >=
                WORTH_THE_DEVICE);
}

/* Zeros call for the host's search, which can go back on a choice. */
static bool labels_on_device(const graph_engine *self) {
    enum { WORTH_THE_DEVICE = 1 << 17 }; /* edges */
    const bp_settings *settings = self->base.settings;
    return may_use_device(self) && settings->task == TASK_MAP &&
           settings->schedule->form == FORM_SWEEP && !self->reader.reduced.has_zeros &&
           (settings->readout == READOUT_DEVICE || self->layout.edge_count >= WORTH_THE_DEVICE) &&
           !monitor_overdue(self->base.watch);
}

bool graph_evaluate(engine *base, double *score, settle_error *error) {
    graph_engine *self = (graph_engine *)base;
    if (sums_on_device(self)) {
        marginal_set found = {0};
        const bool ok = graph_add_up(self, &found, error);
        *score = found.log_z;
        return ok;
    }
    bool decoded = false;
    if (labels_on_device(self) && !graph_decode(self, &decoded, error))
        return false;
    *score = self->reader.best_score;
    return decoded ||
           (graph_fetch(base, error) && readout_evaluate(&self->reader, base->watch, score, error));
}

static bool answer_from_device(graph_engine *self, settle_error *error) {
    const reduced_graph *reduced = &self->reader.reduced;
    pool scratch = {0};
    marginal_set found;
    const bool ok = marginal_set_init(&found, &scratch, reduced, NULL, error) &&
                    graph_add_up(self, &found, error) &&
                    answer_marginals(reduced, &found, self->base.watch->result, error);
    pool_free(&scratch);
    return ok;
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
    const buffer marks = large ? self->residuals : self->failures;
    const float *values = pool_ok(&result->memory, error)
                              ? buffer_map(self->base.work, marks, marks.bytes, error)
                              : NULL;
    if (!values)
        return false;
    const graph_layout *layout = &self->layout;
    for (uint32_t edge = 0; edge < layout_range(layout, GHOST, 0)->first_edge; edge++) {
        const uint32_t slot = layout->edge_slots[edge];
        by_site[layout->variables[layout->targets[slot]].number] +=
            large ? (float)(values[slot] > self->base.settings->tolerance) : values[slot];
    }
    buffer_unmap(self->base.work, marks, values);
    ranks_overlay(self->base.ranks, by_site, reduced->variables * sizeof *by_site);
    return true;
}

/* A float cannot hold the small difference of two deep messages, and its own check cannot tell. */
static void audit_rounding(graph_engine *self) {
    const float deep = -1000, noticeable = 1e-3F;
    const engine *base = &self->base;
    settle_result *result = base->watch->result;
    if (base->step.log_floor > deep || base->settings->by_rule ||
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
    if (!map_failures(self, error))
        return false;
    if (base->settings->task == TASK_MAP)
        return readout_answer(&self->reader, base->watch, error);
    if (sums_on_device(self))
        return answer_from_device(self, error);
    if (!graph_fetch(base, error))
        return false;
    audit_rounding(self);
    return readout_answer(&self->reader, base->watch, error);
}
