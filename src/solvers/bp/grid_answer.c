/* From a grid engine's messages to marginals, ln Z and labels. */
#include "solvers/bp/grid_engine.h"

#include "solve/answer.h"

#include <math.h>

enum {
    POLISH_SWEEPS = 3,        /* of each site given its neighbours */
    POLISHED_SITES = 1 << 16, /* past this, polishing would reach too few of them to matter */
    TIE_ENTRIES = 1 << 27,    /* the most pair entries in a grid whose ties the host decodes */
};

static void queue_labels(grid_engine *self) {
    const buffer ties = self->base.findings;
    buffer_zero(self->base.work, ties);
    const uint32_t colours = self->base.colours;
    for (uint32_t turn = 0; turn < POLISH_SWEEPS * colours; turn++)
        launch(self->label, GRID(self), BUF(self->labels), U32(turn % colours),
               U32(turn + 1 >= colours), BUF(ties));
    launch(self->score, GRID(self), BUF(self->labels), BUF(self->terms));
}

/* Adds up the first of each site's two terms, and the second: a log weight, or a label. */
static bool total_terms(grid_engine *self, double totals[2], settle_error *error) {
    const size_t sites = grid_sites(&self->base.model->grid);
    const bool map = self->base.settings->task == TASK_MAP;
    if (map)
        queue_labels(self);
    else
        launch(self->bethe, GRID(self), BUF(self->unaries), BUF(self->edges), BUF(self->terms));
    pool scratch = {0};
    float *terms = pool_array(&scratch, float, 2 * sites);
    bp_tally ties = {0};
    const bool ok = pool_ok(&scratch, error) &&
                    buffer_read(self->base.work, self->terms, terms, self->terms.bytes, error) &&
                    buffer_read(self->base.work, self->base.findings, &ties, sizeof ties, error);
    double first = 0, second = 0;
    for (size_t site = 0; ok && site < sites; site++) {
        first += terms[2 * site];
        second += terms[2 * site + 1];
    }
    if (ok && map && first > self->best_score) {
        self->best_score = first;
        for (size_t site = 0; site < sites; site++)
            self->best[site] = (int32_t)terms[2 * site + 1];
    }
    self->ties = map ? ties.moving : 0;
    totals[0] = map ? self->best_score : first;
    totals[1] = second;
    pool_free(&scratch);
    return ok;
}

bool grid_evaluate(engine *base, double *score, settle_error *error) {
    double totals[2];
    const bool ok = total_terms((grid_engine *)base, totals, error);
    *score = totals[0];
    return ok;
}

static bool answer_on_device(grid_engine *self, settle_result *result, settle_error *error) {
    const grid_model *grid = &self->base.model->grid;
    const size_t sites = grid_sites(grid), states = grid->states;
    double totals[2];
    if (!total_terms(self, totals, error))
        return false;
    const double left_out = self->base.model->beta * (self->least_cost + self->least_edge_cost);
    result_set(result, "log10_z", (totals[0] - left_out) / M_LN10);

    const buffer out = grid->ising ? self->terms : self->scratch;
    float *marginals = answer_by_site(result, grid, "marginals", SETTLE_FLOAT32, states);
    int32_t *labels = answer_by_site(result, grid, "labels", SETTLE_INT32, 0);
    launch(self->write_marginals, GRID(self), BUF(out));
    if (!pool_ok(&result->memory, error) ||
        !buffer_read(self->base.work, out, marginals, sites * states * sizeof *marginals, error))
        return false;
    double log_weight = totals[1] - grid->base_cost;
    for (size_t site = 0; site < sites; site++, marginals += states) {
        uint32_t best = 0;
        for (uint32_t k = 0; k < states; k++) {
            best = marginals[k] > marginals[best] ? k : best;
            log_weight -=
                !grid->ising && marginals[k] > 0 ? marginals[k] * site_cost(grid, site, k) : 0;
        }
        labels[site] = (int32_t)best;
    }
    if (grid->smooth.kind == SMOOTH_POTTS)
        result_set(result, "mean_log_weight", log_weight);
    return true;
}

static bool answer_labels(const grid_engine *self, settle_result *result, settle_error *error) {
    const settle_model *model = self->base.model;
    int32_t *labels = answer_by_site(result, &model->grid, "labels", SETTLE_INT32, 0);
    if (!pool_ok(&result->memory, error))
        return false;
    memcpy(labels, self->best, grid_sites(&model->grid) * sizeof *labels);
    result_set(result, "log10_score", -model->beta * grid_energy(&model->grid, labels) / M_LN10);
    return true;
}

readout *grid_fetch(engine *base, settle_error *error) {
    grid_engine *self = (grid_engine *)base;
    readout *reader = &self->reader;
    const reduced_graph *reduced = &reader->reduced;
    bool feasible = false;
    if (!self->exported.handle) {
        if (!readout_init(reader, self->memory, base->model, base->settings->task == TASK_MAP,
                          error))
            return NULL;
        buffer_plan(base->work, &self->exported, "messages", reduced->first_value[reduced->edges],
                    NULL);
    }
    if (!workspace_allocate(base->work, error) ||
        (!self->reader_is_current && !readout_observe(reader, &feasible, error)))
        return NULL;
    self->reader_is_current = true;

    pool scratch = {0};
    const size_t count = reduced->first_value[reduced->edges];
    float *logs = pool_array(&scratch, float, count);
    launch(self->export, GRID(self), BUF(self->exported));
    const bool ok = pool_ok(&scratch, error) &&
                    buffer_read(base->work, self->exported, logs, count * sizeof *logs, error);
    for (size_t i = 0; ok && i < count; i++)
        reader->host.messages[i] = logs[i] * (reduced->scale / self->scale);
    for (uint32_t edge = 0; ok && edge < reduced->edges; edge++)
        host_normalise(&reader->host, reduced->variable_of[edge],
                       reader->host.messages + reduced->first_value[edge]);
    pool_free(&scratch);
    return ok ? reader : NULL;
}

/* At a fixed point, labelling one site after another breaks ties jointly; a chessboard may not.
 * The host also polishes the labels, which frustrated spins gain much by. */
static bool answer_on_host(grid_engine *self, settle_error *error) {
    readout *reader = grid_fetch(&self->base, error);
    double score = 0;
    if (!reader)
        return false;
    memcpy(reader->best, self->best, reader->reduced.variables * sizeof *self->best);
    reader->best_score = assignment_score(&reader->reduced, reader->best);
    return readout_evaluate(reader, self->base.watch, &score, error) &&
           readout_answer(reader, self->base.watch, error);
}

static bool map_failures(const grid_engine *self, settle_result *result, settle_error *error) {
    const grid_model *grid = &self->base.model->grid;
    pool scratch = {0};
    float *counts = pool_array(&scratch, float, 2 * grid_sites(grid)),
          *by_site = answer_by_site(result, grid, "unconverged", SETTLE_FLOAT32, 0);
    const bool ok =
        pool_ok(&scratch, error) && pool_ok(&result->memory, error) &&
        buffer_read(self->base.work, self->failures, counts, self->failures.bytes, error);
    for (size_t site = 0; ok && site < grid_sites(grid); site++)
        by_site[site] = counts[2 * site + !engine_maps_residuals(&self->base)];
    pool_free(&scratch);
    return ok;
}

bool grid_answer(engine *base, settle_error *error) {
    grid_engine *self = (grid_engine *)base;
    const grid_model *grid = &base->model->grid;
    settle_result *result = base->watch->result;
    const bool converged = result->status == SETTLE_CONVERGED;
    if (!converged && !map_failures(self, result, error))
        return false;
    if (base->settings->task == TASK_MAP &&
        ((base->settings->polishes && grid_sites(grid) <= POLISHED_SITES) ||
         (converged && self->ties > 0 &&
          grid_edges(grid) * grid->states * grid->states <= TIE_ENTRIES)))
        return answer_on_host(self, error);
    return base->settings->task == TASK_MAP ? answer_labels(self, result, error)
                                            : answer_on_device(self, result, error);
}
