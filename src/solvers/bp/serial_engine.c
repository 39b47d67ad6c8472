/* Residual BP (Elidan et al. 2006): on the host, always the message of largest residual. */
#include "base/heap.h"
#include "base/numbers.h"
#include "bp/graph_shared.h"
#include "solvers/bp/host_engine.h"

#include <math.h>

typedef struct {
    host_engine on_host;
    heap queue;
    double *candidates, *snapshot;
} serial_engine;

static double *message_at(serial_engine *self, uint32_t edge) {
    return self->on_host.reader.host.messages +
           reduced_first_value(&self->on_host.reader.reduced, edge);
}
static double *candidate_at(serial_engine *self, uint32_t edge) {
    return self->candidates + reduced_first_value(&self->on_host.reader.reduced, edge);
}

static void rank(serial_engine *self, uint32_t edge) {
    host_bp *host = &self->on_host.reader.host;
    double residual = host_residual(host, edge, candidate_at(self, edge));
    if (self->on_host.base.step.strict)
        residual = fmax(residual, host_belief_move(host, edge, candidate_at(self, edge)));
    heap_set(&self->queue, edge, residual);
}

static void measure(serial_engine *self, uint32_t edge) {
    host_candidate(&self->on_host.reader.host, edge, candidate_at(self, edge));
    rank(self, edge);
}

static void commit(serial_engine *self, uint32_t edge) {
    const uint32_t variable = self->on_host.reader.reduced.variable_of[edge];
    const double damping = self->on_host.base.settings->damping,
                 *candidate = candidate_at(self, edge);
    double *message = message_at(self, edge);
    for (uint32_t k = 0; k < self->on_host.reader.reduced.cardinality[variable]; k++)
        message[k] = candidate[k] + damping * (message[k] - candidate[k]);
    if (damping > 0)
        host_normalise(&self->on_host.reader.host, variable, message);
}

/* Each update of a hub's belief costs its degree, so a hub takes all its messages at once. */
static uint32_t update(serial_engine *self, uint32_t chosen) {
    const reduced_graph *reduced = &self->on_host.reader.reduced;
    const uint32_t variable = reduced->variable_of[chosen],
                   degree = bucket_size(&reduced->incident, variable);
    const uint32_t *edges = reduced->incident.item + reduced->incident.start[variable];
    const bool hub = degree > BP_HUB;
    for (uint32_t i = 0; i < degree; i++)
        if (hub || edges[i] == chosen)
            commit(self, edges[i]);
    host_believe(&self->on_host.reader.host, variable);
    for (uint32_t i = 0; i < degree; i++) {
        const uint32_t factor = reduced_factor_of(reduced, edges[i]);
        if (hub || edges[i] == chosen || self->on_host.base.step.strict)
            rank(self, edges[i]);
        for (uint32_t peer = reduced->first_edge[factor];
             (hub || edges[i] != chosen) && peer < reduced->first_edge[factor + 1]; peer++)
            if (peer != edges[i])
                measure(self, peer);
    }
    return hub ? degree : 1;
}

/* An iteration is as many updates as there are messages. */
static bool advance(engine *base, uint32_t count, settle_error *error) {
    (void)error;
    serial_engine *self = (serial_engine *)base;
    const uint32_t edges = self->on_host.reader.reduced.edges;
    const double *residual = self->queue.priority, tolerance = base->step.tolerance;
    for (uint32_t edge = 0; base->wake_all && edge < edges; edge++)
        measure(self, edge);
    base->wake_all = false;
    for (; count > 0 && !base->state.halted; count--) {
        bp_tally seen = {.largest = edges ? (float)residual[self->queue.item[0]] : 0};
        for (uint32_t edge = 0; edge < edges; edge++)
            seen.unconverged += residual[edge] > tolerance;
        for (uint32_t look = 0; seen.updates < edges && residual[self->queue.item[0]] > tolerance;
             look++) {
            if (look % 4096 == 4095 &&
                !monitor_go_on(base->watch, base->state.iteration, "unconverged", seen.unconverged))
                break;
            seen.updates += update(self, self->queue.item[0]);
        }
        base->state.history[base->state.iteration++ % BP_BATCH] = seen;
        base->state.halted = seen.updates < edges || edges == 0;
    }
    return true;
}

static size_t message_bytes(const serial_engine *self) {
    return reduced_values(&self->on_host.reader.reduced) * sizeof *self->snapshot;
}

static void save(engine *base, snapshot which) {
    (void)which; /* only restarts save messages */
    serial_engine *self = (serial_engine *)base;
    memcpy(self->snapshot, self->on_host.reader.host.messages, message_bytes(self));
}

static void restore(engine *base, snapshot which) {
    (void)which;
    serial_engine *self = (serial_engine *)base;
    memcpy(self->on_host.reader.host.messages, self->snapshot, message_bytes(self));
}

static const engine_class serial_class = {.load = host_engine_load,
                                          .start = host_engine_start,
                                          .advance = advance,
                                          .check = host_engine_check,
                                          .fetch = host_engine_fetch,
                                          .save = save,
                                          .restore = restore,
                                          .evaluate = host_engine_evaluate,
                                          .answer = host_engine_answer};

engine *serial_engine_new(const solver_context *context, const bp_settings *settings,
                          settle_error *error) {
    pool *memory = context->memory;
    serial_engine *self = pool_array(memory, serial_engine, 1);
    if (!pool_ok(memory, error) ||
        !host_engine_init(&self->on_host, &serial_class, context, settings, error))
        return NULL;
    const reduced_graph *reduced = &self->on_host.reader.reduced;
    self->candidates = pool_array(memory, double, reduced_values(reduced));
    self->snapshot =
        pool_array(memory, double, settings->restarts > 1 ? reduced_values(reduced) : 0);
    heap_init(&self->queue, memory, reduced->edges);
    return pool_ok(memory, error) ? &self->on_host.base : NULL;
}
