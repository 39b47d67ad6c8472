#include "solvers/bp/small_engine.h"

#include "base/buckets.h"
#include "device/replacements.h"
#include "solve/instance.h"
#include "solvers/bp/grid_plan.h"
#include "solvers/bp/host_engine.h"
#include "views/colouring.h"

#include <math.h>

enum {
    MOST_ENTRIES = 2048, /* a solve then takes a few ms, less than loading a program does */
    MOST_SWEEPS = 3 * BP_WINDOW,
};

typedef struct {
    host_engine on_host;
    buckets colours;
    double *candidate;
    double *kept; /* the messages, during a trial */
} small_engine;

/* A grid of four colours, or with coarser levels, has sweeps of its own. */
static bool sweeps_as_a_graph(const settle_model *model, const bp_settings *settings) {
    const grid_model *grid = &model->grid;
    return model->kind != MODEL_GRID ||
           (grid->directions != 4 &&
            (grid->ising || grid_levels(settings->levels, settings->task) == 1));
}

bool small_engine_suits(const solver_context *context, const bp_settings *settings,
                        double entries) {
    const bool is_plain = bp_follows_drift(settings) && settings->damping == 0 &&
                          !bp_drops(settings) && settings->restarts == 1 &&
                          settings->start.kind == START_UNIFORM;
    const bool asks_for_kernels = settings->by_rule || settings->general ||
                                  settings->readout == READOUT_DEVICE ||
                                  context->shared->kernels->count > 0;
    return entries <= MOST_ENTRIES && is_plain && !asks_for_kernels &&
           sweeps_as_a_graph(context->model, settings) && instance_may_stay_on_host(context->owner);
}

/* Updates the messages into a variable, and then its belief. A message is moving if its logs are,
 * or have reached the floor: one that falls without bound soon stands still as a probability. */
static void visit(small_engine *self, uint32_t variable, bp_tally *seen) {
    host_bp *host = &self->on_host.reader.host;
    const reduced_graph *reduced = host->reduced;
    const bp_settings *settings = self->on_host.base.settings;
    const double *unary = reduced->unary + reduced->first_state[variable];
    const buckets *incident = &reduced->incident;
    for (uint32_t at = incident->start[variable]; at < incident->start[variable + 1]; at++) {
        double *message = host->messages + reduced_first_value(reduced, incident->item[at]);
        bool moves = false;
        host_candidate(host, incident->item[at], self->candidate);
        const double residual = host_residual(host, incident->item[at], self->candidate);
        for (uint32_t k = 0; k < reduced->cardinality[variable]; k++) {
            const bool is_live = isfinite(unary[k]);
            moves |= is_live && (fabs(self->candidate[k] - message[k]) > settings->fine_tolerance ||
                                 self->candidate[k] <= reduced->log_floor);
            /* As on a device, a state that later evidence allows again starts unhindered. */
            message[k] = is_live ? self->candidate[k] : 0;
        }
        seen->updates++;
        seen->unconverged += residual > settings->tolerance;
        seen->moving += moves;
        seen->largest = fmaxf(seen->largest, (float)residual);
    }
    host_believe(host, variable);
}

static bp_tally sweep(small_engine *self) {
    bp_tally seen = {0};
    for (uint32_t i = 0; i < self->on_host.reader.reduced.variables; i++)
        visit(self, self->colours.item[i], &seen);
    return seen;
}

static bool advance(engine *base, uint32_t count, settle_error *error) {
    (void)error;
    for (; count > 0 && !base->state.halted; count--) {
        const bp_tally seen = sweep((small_engine *)base);
        base->state.history[base->state.iteration++ % BP_BATCH] = seen;
        base->state.halted = seen.moving == 0;
    }
    return true;
}

bool small_engine_settles(engine *base, bool warm) {
    small_engine *self = (small_engine *)base;
    host_bp *host = &self->on_host.reader.host;
    const size_t bytes = reduced_values(host->reduced) * sizeof *self->kept;
    memcpy(self->kept, host->messages, bytes);
    host_engine_start(base, (bp_start){.kind = warm ? START_WARM : START_UNIFORM});
    bp_tally seen = {.moving = 1};
    for (uint32_t done = 0; seen.moving && done < base->watch->max_iterations &&
                            done < (seen.unconverged ? BP_WINDOW : MOST_SWEEPS);
         done++)
        seen = sweep(self);
    memcpy(host->messages, self->kept, bytes);
    return !seen.moving;
}

/* It never stalls, and so has no use for its best messages. */
static void skip_snapshot(engine *base, snapshot which) {
    (void)base;
    (void)which;
}

static const engine_class small_class = {.load = host_engine_load,
                                         .start = host_engine_start,
                                         .advance = advance,
                                         .check = host_engine_check,
                                         .fetch = host_engine_fetch,
                                         .save = skip_snapshot,
                                         .restore = skip_snapshot,
                                         .evaluate = host_engine_evaluate,
                                         .answer = host_engine_answer};

engine *small_engine_new(const solver_context *context, const bp_settings *settings,
                         settle_error *error) {
    pool *memory = context->memory;
    small_engine *self = pool_array(memory, small_engine, 1);
    if (!pool_ok(memory, error) ||
        !host_engine_init(&self->on_host, &small_class, context, settings, error))
        return NULL;
    engine *base = &self->on_host.base;
    const reduced_graph *reduced = &self->on_host.reader.reduced;
    uint32_t *order = pool_array(memory, uint32_t, reduced->variables),
             *colour_of = pool_array(memory, uint32_t, reduced->variables);
    base->message_count = reduced->edges;
    self->candidate = pool_array(memory, double, reduced->graph->widest);
    self->kept = pool_array(memory, double, reduced_values(reduced));
    return pool_ok(memory, error) &&
                   colour_breadth_first(reduced, order, colour_of, &base->colours, error) &&
                   (buckets_fill(&self->colours, memory, colour_of, NULL, reduced->variables,
                                 base->colours) ||
                    fail_memory(error))
               ? base
               : NULL;
}
