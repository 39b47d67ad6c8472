#include "solvers/bp/graph_layout.h"

#include "base/dictionary.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "model/colouring.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    LINEAR_RANGE = 50,   /* in logs: such a table's sums stay far above the smallest float */
    LARGE_TABLE = 4096,  /* entries; a larger one is never copied into every lane */
    DEGREE_CLASSES = 16, /* variables are grouped by degree, so that loops over edges agree */
    UNSHARED = -1,
};

typedef struct {
    double top;
    uint32_t uses;
    uint32_t twin; /* the first table with the same entries */
    bool linear;
} table_facts;

typedef struct {
    pool scratch;
    pool *owner;
    const reduced_graph *reduced;
    const graph_part *part;
    graph_layout *out;
    uint32_t *colour; /* by the reduced graph's variable; then with its band, as in the ranges */
    uint32_t *edge_order; /* the reduced graph's edges, in the order of the variables */
    table_facts *facts;
} builder;

static uint32_t table_number(const reduced_graph *reduced, uint32_t edge) {
    return reduced->graph->table_of[reduced->original[reduced->factor_of[edge]]];
}

static void place_variable(builder *self, uint32_t variable) {
    const reduced_graph *reduced = self->reduced;
    graph_layout *out = self->out;
    const uint32_t index = (uint32_t)out->variable_count++;
    graph_variable placed = {(uint32_t)out->edge_count,
                             0,
                             (uint32_t)out->state_count,
                             reduced->cardinality[variable],
                             (uint32_t)out->cavity_count,
                             variable,
                             -1};
    for (uint32_t at = reduced->incident.start[variable];
         at < reduced->incident.start[variable + 1]; at++) {
        const uint32_t edge = reduced->incident.item[at],
                       arity = reduced_arity(reduced, reduced->factor_of[edge]);
        if (!part_holds(self->part, reduced->factor_of[edge]))
            continue;
        placed.degree++;
        self->edge_order[out->edge_count++] = edge;
        out->cavity_of[edge] = (uint32_t)out->cavity_count;
        out->cavity_count += placed.states;
        out->peer_count += arity - 1;
        out->binary &=
            arity == 2 && reduced_kind(reduced, reduced->factor_of[edge]) == FACTOR_TABLE;
        placed.excess += 1 - 1 / (float)arity;
    }
    placed.excess = fmaxf(placed.excess, 0);
    out->binary &= placed.states == 2;
    out->variables[index] = placed;
    out->index_of[variable] = index;
    out->state_count += placed.states;
}

static bool order_variables(builder *self, bool coloured, settle_error *error) {
    const reduced_graph *reduced = self->reduced;
    graph_layout *out = self->out;
    uint32_t *order = pool_array(&self->scratch, uint32_t, reduced->variables),
             *class = pool_array(&self->scratch, uint32_t, reduced->variables);
    if (!pool_ok(&self->scratch, error) || !reduced_breadth_first(reduced, 0, order, error))
        return false;
    if (coloured && !colour_variables(reduced, order, self->colour, &out->colours, error))
        return false;
    for (uint32_t v = 0; v < reduced->variables; v++) {
        const uint32_t degree = bucket_size(&reduced->incident, v);
        self->colour[v] += band_of(self->part, v) * out->colours;
        class[v] =
            self->colour[v] * DEGREE_CLASSES +
            (degree > BP_HUB ? DEGREE_CLASSES - 1 : (uint32_t)size_min(degree, DEGREE_CLASSES - 2));
    }
    const size_t ranges = (size_t)BANDS * out->colours;
    buckets sorted;
    buckets_fill(&sorted, &self->scratch, class, order, reduced->variables,
                 ranges * DEGREE_CLASSES);
    out->ranges = pool_array(self->owner, colour_range, ranges + 1);
    if (!pool_ok(&self->scratch, error) || !pool_ok(self->owner, error))
        return false;
    for (size_t range = 0; range < ranges; range++) {
        out->ranges[range].first_hub = sorted.start[(range + 1) * DEGREE_CLASSES - 1];
        out->ranges[range + 1].first_variable = sorted.start[(range + 1) * DEGREE_CLASSES];
    }
    for (uint32_t index = 0; index < layout_range(out, ABSENT, 0)->first_variable; index++)
        place_variable(self, sorted.item[index]);
    return true;
}

/* Files repeat their tables in full, so equal ones are found by content, unless they may change. */
static bool study_tables(builder *self, settle_error *error) {
    const factor_graph *graph = self->reduced->graph;
    pool memory = {0};
    dictionary seen = {.owner = &memory};
    uint32_t *first_with = pool_array(&memory, uint32_t, graph->tables);
    for (uint32_t t = 0; t < graph->tables && !memory.refused; t++) {
        const double *entries = self->reduced->entries + graph->first_entry[t];
        const size_t size = graph->first_entry[t + 1] - graph->first_entry[t], known = seen.count;
        double low = INFINITY, top = -DBL_MAX;
        for (size_t i = 0; i < size; i++) {
            low = entries[i] < low ? entries[i] : low;
            top = entries[i] > top ? entries[i] : top;
        }
        const bool plain = table_kind(graph, t) == FACTOR_TABLE;
        self->facts[t] =
            (table_facts){top, 0, t, plain && !self->out->logs && top - low <= LINEAR_RANGE};
        if (!plain || graph->table_revision > 0)
            continue;
        const uint32_t number = dictionary_add(&seen, entries, size * sizeof *entries);
        if (number == known)
            first_with[number] = t;
        if (number < known)
            self->facts[t].twin = first_with[number];
        self->out->has_twins |= number < known;
    }
    for (uint32_t factor = 0; factor < self->reduced->factors; factor++)
        self->facts[self->facts[table_number(self->reduced, self->reduced->first_edge[factor])]
                        .twin]
            .uses++;
    const bool ok = pool_ok(&memory, error);
    pool_free(&memory);
    return ok;
}

/* What the messages of one bundle have in common. */
typedef struct {
    uint32_t colour, flags;
    uint32_t table, slot;       /* if the table is shared */
    uint32_t states[MAX_ARITY]; /* the target's, then the sources' */
} message_shape;

/* Returns how many of the shape's bytes count. */
static size_t shape_of(const builder *self, uint32_t edge, message_shape *shape) {
    const reduced_graph *reduced = self->reduced;
    const uint32_t factor = reduced->factor_of[edge], variable = reduced->variable_of[edge],
                   twin = self->facts[table_number(reduced, edge)].twin;
    const factor_kind kind = reduced_kind(reduced, factor);
    const bool shared = self->facts[twin].uses >= 4 * self->out->lanes || kind == FACTOR_ROWS ||
                        reduced_entries(reduced, factor) > LARGE_TABLE;
    shape->colour = self->colour[variable];
    shape->flags = (shared ? BUNDLE_SHARED : 0U) | (self->facts[twin].linear ? BUNDLE_LINEAR : 0U) |
                   (bucket_size(&reduced->incident, variable) > BP_HUB ? BUNDLE_HUB : 0U) |
                   (kind == FACTOR_POTTS  ? BUNDLE_POTTS
                    : kind == FACTOR_ROWS ? BUNDLE_ROWS
                                          : 0U);
    shape->table = shared ? twin : 0;
    shape->slot = shared ? edge - reduced->first_edge[factor] : 0;
    shape->states[0] = reduced->cardinality[variable];
    size_t count = 1;
    for (uint32_t other = reduced->first_edge[factor]; other < reduced->first_edge[factor + 1];
         other++)
        if (other != edge)
            shape->states[count++] = reduced->cardinality[reduced->variable_of[other]];
    return offsetof(message_shape, states) + count * sizeof(uint32_t);
}

/* A zero must stay one at any scale; but a sum cannot take infinities. */
static float stored_entry(const builder *self, uint32_t edge, size_t entry, bool linear) {
    const reduced_graph *reduced = self->reduced;
    const double below_top = reduced_table(reduced, reduced->factor_of[edge])[entry] -
                             self->facts[table_number(reduced, edge)].top;
    const float stored =
        (float)fmax(below_top / reduced->scale, reduced->rescaled ? -INFINITY : DEAD_STATE);
    return linear ? expf(stored) : stored;
}

static void list_rows(const builder *self, uint32_t edge, float *to) {
    const reduced_graph *reduced = self->reduced;
    const uint32_t factor = reduced->factor_of[edge], arity = reduced_arity(reduced, factor),
                   target = edge - reduced->first_edge[factor],
                   *states = graph_rows(reduced->graph, reduced->original[factor]);
    for (size_t row = 0; row < reduced_entries(reduced, factor); row++, states += arity) {
        *to++ = stored_entry(self, edge, row, false);
        *to++ = (float)states[target];
        for (uint32_t slot = 0, start = 0; slot < arity; slot++)
            if (slot != target) {
                *to++ = (float)(start + states[slot]);
                start += reduced->cardinality[reduced_scope(reduced, factor)[slot]];
            }
    }
}

/* Writes the table of an edge's factor as [other sources][target][last source], `step` floats
 * apart. */
static void orient_table(const builder *self, uint32_t edge, bool linear, float *to, size_t step) {
    const reduced_graph *reduced = self->reduced;
    const uint32_t factor = reduced->factor_of[edge], arity = reduced_arity(reduced, factor),
                   *scope = reduced_scope(reduced, factor);
    const uint32_t target = edge - reduced->first_edge[factor],
                   last = target == arity - 1 ? arity - 2 : arity - 1;
    size_t strides[MAX_ARITY],
        stride = step * reduced->cardinality[scope[last]] * reduced->cardinality[scope[target]];
    uint32_t states[MAX_ARITY];
    for (uint32_t slot = arity; slot-- > 0;) {
        states[slot] = 0;
        strides[slot] = slot == last     ? step
                        : slot == target ? step * reduced->cardinality[scope[last]]
                                         : stride;
        if (slot != last && slot != target)
            stride *= reduced->cardinality[scope[slot]];
    }
    for (size_t entry = 0, size = reduced_entries(reduced, factor); entry < size;
         entry++, reduced_next_entry(reduced, factor, states)) {
        size_t at = 0;
        for (uint32_t slot = 0; slot < arity; slot++)
            at += states[slot] * strides[slot];
        to[at] = stored_entry(self, edge, entry, linear);
    }
}

/* A bundle is LINEAR if all its tables can be. */
static void fill_tables(const builder *self) {
    const graph_layout *out = self->out;
    for (size_t i = 0; i < out->bundle_count; i++) {
        graph_bundle *bundle = &out->bundles[i];
        const uint32_t *edges = out->numbers + i * out->lanes,
                       copies = bundle->flags & BUNDLE_SHARED ? 1 : out->lanes;
        bool linear = true;
        for (uint32_t lane = 0; lane < copies; lane++)
            linear &= self->facts[table_number(self->reduced, edges[lane])].linear;
        bundle->flags = (bundle->flags & ~(uint32_t)BUNDLE_LINEAR) | (linear ? BUNDLE_LINEAR : 0U);
        if (i > 0 && bundle->first_entry == bundle[-1].first_entry)
            continue;
        for (uint32_t lane = 0; lane < copies; lane++) {
            float *to = out->tables + bundle->first_entry + lane;
            for (size_t entry = 0; bundle->flags & BUNDLE_POTTS && entry < 2; entry++)
                to[entry * copies] = stored_entry(self, edges[lane], entry, false);
            if (bundle->flags & BUNDLE_ROWS)
                list_rows(self, edges[lane], to);
            else if (!(bundle->flags & BUNDLE_POTTS))
                orient_table(self, edges[lane], linear, to, copies);
        }
    }
}

/* Lays out one bundle of `used` edges. Lanes past those repeat the last, so that they read valid
 * memory. `shared_entry` is where this shape's shared table lies, once it has been written. */
static void add_bundle(builder *self, const uint32_t *edges, uint32_t used,
                       const message_shape *shape, int64_t *shared_entry) {
    const reduced_graph *reduced = self->reduced;
    graph_layout *out = self->out;
    const uint32_t lanes = out->lanes,
                   sources = reduced_arity(reduced, reduced->factor_of[edges[0]]) - 1;
    const bool rows = shape->flags & BUNDLE_ROWS;
    const size_t entries = reduced_entries(reduced, reduced->factor_of[edges[0]]),
                 size = entries * (rows ? sources + 2 : 1), first_slot = out->bundle_count * lanes;
    const bool shared = shape->flags & BUNDLE_SHARED || used == 1,
               written = *shared_entry != UNSHARED;
    const size_t copies = written ? 0 : shared ? 1 : lanes;
    if (!pool_grow(self->owner, out->tables, out->entry_count + size * copies) ||
        !pool_grow(self->owner, out->links, out->link_count + (size_t)sources * (lanes + 1)))
        return;
    out->bundles[out->bundle_count++] = (graph_bundle){
        (uint32_t)out->value_count,
        shape->states[0],
        sources,
        (uint32_t)out->link_count,
        (uint32_t)(written ? (size_t)*shared_entry : out->entry_count),
        (uint32_t)(rows ? entries : size / shape->states[0] / shape->states[sources]),
        used,
        shape->flags | (shared ? BUNDLE_SHARED : 0U)};
    if (shape->flags & BUNDLE_SHARED && !written)
        *shared_entry = (int64_t)out->entry_count;

    for (uint32_t lane = 0; lane < lanes; lane++) {
        const uint32_t edge = edges[size_min(lane, used - 1)], factor = reduced->factor_of[edge];
        if (lane < used)
            out->slot_of[edge] = (uint32_t)(first_slot + lane);
        out->numbers[first_slot + lane] = edge;
        out->targets[first_slot + lane] = out->index_of[reduced->variable_of[edge]];
        uint32_t *link = out->links + out->link_count;
        for (uint32_t other = reduced->first_edge[factor]; other < reduced->first_edge[factor + 1];
             other++) {
            if (other == edge)
                continue;
            link[0] = reduced->cardinality[reduced->variable_of[other]];
            link[1 + lane] = out->cavity_of[other];
            link += lanes + 1;
        }
    }
    out->entry_count += size * copies;
    out->link_count += (size_t)sources * (lanes + 1);
    out->value_count += (size_t)shape->states[0] * lanes;
}

static bool bundle_messages(builder *self, settle_error *error) {
    const reduced_graph *reduced = self->reduced;
    graph_layout *out = self->out;
    dictionary shapes = {.owner = &self->scratch};
    message_shape shape;
    uint32_t *class = pool_array(&self->scratch, uint32_t, reduced->edges);
    /* Edges come by colour, so shapes are numbered by colour too. */
    for (uint32_t i = 0; i < out->edge_count && !self->scratch.refused; i++)
        class[self->edge_order[i]] =
            dictionary_add(&shapes, &shape, shape_of(self, self->edge_order[i], &shape));
    buckets alike;
    if (!pool_ok(&self->scratch, error) ||
        !buckets_fill(&alike, &self->scratch, class, self->edge_order, out->edge_count,
                      shapes.count))
        return pool_ok(&self->scratch, error);
    size_t bundles = 0;
    for (size_t i = 0; i < shapes.count; i++)
        bundles += divide_up(bucket_size(&alike, i), out->lanes);
    out->bundles = pool_array(self->owner, graph_bundle, bundles);
    out->targets = pool_array(self->owner, uint32_t, bundles * out->lanes);
    out->numbers = pool_array(self->owner, uint32_t, bundles * out->lanes);

    for (size_t i = 0; i < shapes.count; i++) {
        int64_t shared_entry = UNSHARED;
        shape_of(self, alike.item[alike.start[i]], &shape);
        for (uint32_t at = alike.start[i]; at < alike.start[i + 1] && !self->owner->refused;
             at += out->lanes)
            add_bundle(self, alike.item + at,
                       (uint32_t)size_min(out->lanes, alike.start[i + 1] - at), &shape,
                       &shared_entry);
        out->ranges[shape.colour + 1].first_bundle = (uint32_t)out->bundle_count;
    }
    for (colour_range *range = out->ranges; range < layout_range(out, BANDS, 0); range++)
        range[1].first_bundle = (uint32_t)size_max(range[1].first_bundle, range->first_bundle);
    if (!pool_ok(self->owner, error))
        return false;
    const size_t largest = size_max(size_max(out->entry_count, out->value_count),
                                    size_max(out->link_count, out->peer_count));
    return largest <= INT32_MAX ||
           fail_input(error, "the model needs an array of %zu numbers, and the limit is 2^31",
                      largest);
}

static bool link_edges(builder *self, settle_error *error) {
    const reduced_graph *reduced = self->reduced;
    graph_layout *out = self->out;
    out->peers = pool_array(self->owner, uint32_t, out->peer_count);
    if (!pool_ok(self->owner, error))
        return false;
    for (uint32_t i = 0, count = 0; i < out->edge_count; i++) {
        const uint32_t edge = self->edge_order[i], factor = reduced->factor_of[edge];
        out->edge_slots[i] = out->slot_of[edge];
        out->edge_values[i] = layout_value_of(out, out->slot_of[edge]);
        for (uint32_t other = reduced->first_edge[factor]; other < reduced->first_edge[factor + 1];
             other++)
            if (other != edge)
                out->peers[count++] = out->slot_of[other];
        out->first_peer[i + 1] = count;
    }
    return true;
}

bool graph_layout_build(graph_layout *out, pool *owner, const reduced_graph *reduced,
                        const graph_part *part, uint32_t lanes, bool coloured, bool logs,
                        settle_error *error) {
    *out = (graph_layout){.lanes = lanes,
                          .binary = true,
                          .logs = logs,
                          .table_revision = reduced->table_revision,
                          .colours = 1,
                          .variables = pool_array(owner, graph_variable, reduced->variables),
                          .edge_values = pool_array(owner, uint32_t, reduced->edges),
                          .edge_slots = pool_array(owner, uint32_t, reduced->edges),
                          .first_peer = pool_array(owner, uint32_t, (size_t)reduced->edges + 1),
                          .slot_of = pool_array(owner, uint32_t, reduced->edges),
                          .cavity_of = pool_array(owner, uint32_t, reduced->edges),
                          .index_of = pool_array(owner, uint32_t, reduced->variables)};
    builder self = {.owner = owner, .reduced = reduced, .part = part, .out = out};
    self.colour = pool_array(&self.scratch, uint32_t, reduced->variables);
    self.edge_order = pool_array(&self.scratch, uint32_t, reduced->edges);
    self.facts = pool_array(&self.scratch, table_facts, reduced->graph->tables);
    const bool ok = pool_ok(owner, error) && order_variables(&self, coloured, error) &&
                    study_tables(&self, error) && bundle_messages(&self, error) &&
                    link_edges(&self, error);
    if (ok)
        fill_tables(&self);
    pool_free(&self.scratch);
    return ok;
}

bool graph_layout_refill(graph_layout *layout, const reduced_graph *reduced, settle_error *error) {
    builder self = {.reduced = reduced, .out = layout};
    self.facts = pool_array(&self.scratch, table_facts, reduced->graph->tables);
    const bool ok = pool_ok(&self.scratch, error) && study_tables(&self, error);
    if (ok) {
        fill_tables(&self);
        layout->table_revision = reduced->table_revision;
    }
    pool_free(&self.scratch);
    return ok;
}
