/* A large graph's arrays do not fit in a cache. So each pass here goes in the order of the factors
 * or in that of the new numbers, and makes few jumps into the other, none waiting for another. */
#include "solvers/bp/graph_builder.h"

#include "base/dictionary.h"
#include "base/numbers.h"
#include "base/system.h"
#include "solvers/bp/graph_tables.h"
#include "views/colouring.h"

#include <math.h>
#include <string.h>

enum {
    LARGE_TABLE = 4096,  /* entries; a larger one is never copied into every lane */
    DEGREE_CLASSES = 16, /* variables are grouped by degree, so that loops over edges agree */
};

/* What the messages of one bundle have in common, beside their colour. */
typedef struct {
    uint32_t flags, entries;
    uint32_t table, place;      /* if the table is shared */
    uint32_t states[MAX_ARITY]; /* the target's, then the sources' */
} message_shape;

typedef struct {
    uint32_t edge;         /* of the reduced graph */
    uint32_t shape, place; /* its number, and the edge's place in its factor */
} listed_edge;

/* The bundles of one shape and colour. */
typedef struct {
    uint32_t shape, messages;
    size_t next_slot;
} bundle_run;

typedef struct {
    pool scratch;
    pool *owner;
    const reduced_graph *reduced;
    const graph_part *part;
    graph_layout *out;
    bool in_blocks;
    table_facts *facts;
    dictionary shapes;
    listed_edge *listed; /* in the order of the variables */
    bundle_run *runs;    /* of the colour at hand */
    uint32_t *run_of;    /* by shape: its place among those, plus one */
} builder;

static bool is_binary(const reduced_graph *reduced) {
    bool binary = reduced->edges == 2 * (size_t)reduced->factors;
    for (uint32_t v = 0; binary && v < reduced->variables; v++)
        binary = reduced->cardinality[v] == 2;
    for (uint32_t factor = 0; binary && factor < reduced->factors; factor++)
        binary = reduced_kind(reduced, factor) == FACTOR_TABLE;
    return binary;
}

static bool is_hub(const reduced_graph *reduced, uint32_t variable) {
    return bucket_size(&reduced->incident, variable) > BP_HUB;
}

static bool order_variables(builder *self, bool coloured, settle_error *error) {
    const reduced_graph *reduced = self->reduced;
    graph_layout *out = self->out;
    uint32_t *order = pool_array(&self->scratch, uint32_t, reduced->variables),
             *class = pool_array(&self->scratch, uint32_t, reduced->variables);
    if (!pool_ok(&self->scratch, error) || !reduced_breadth_first(reduced, 0, order, error) ||
        (coloured && !colour_variables(reduced, order, class, &out->colours, error)))
        return false;
    for (uint32_t v = 0; v < reduced->variables; v++)
        class[v] = (class[v] + band_of(self->part, v) * out->colours) * DEGREE_CLASSES +
                   (is_hub(reduced, v) ? DEGREE_CLASSES - 1
                                       : (uint32_t)size_min(bucket_size(&reduced->incident, v),
                                                            DEGREE_CLASSES - 2));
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
    out->variable_count = layout_range(out, ABSENT, 0)->first_variable;
    for (uint32_t index = 0; index < out->variable_count; index++) {
        out->variables[index].number = sorted.item[index];
        out->index_of[sorted.item[index]] = index;
    }
    return true;
}

/* Where a variable's next edge and cavity go. */
typedef struct {
    uint32_t edge, cavity;
} cursor;

static void place_variables(builder *self, cursor *cursors) {
    const reduced_graph *reduced = self->reduced;
    graph_layout *out = self->out;
    for (uint32_t edge = 0; edge < reduced->edges; edge++)
        cursors[reduced->variable_of[edge]].edge +=
            part_holds(self->part, reduced->factor_of[edge]);
    for (graph_variable *v = out->variables; v < out->variables + out->variable_count; v++) {
        *v = (graph_variable){(uint32_t)out->edge_count,
                              cursors[v->number].edge,
                              (uint32_t)out->state_count,
                              reduced->cardinality[v->number],
                              (uint32_t)out->cavity_count,
                              v->number,
                              .excess = 0};
        cursors[v->number] = (cursor){v->first_edge, v->first_cavity};
        out->edge_count += v->degree;
        out->state_count += v->states;
        out->cavity_count += (size_t)v->degree * v->states;
    }
}

/* Returns its number. */
static uint32_t add_shape(builder *self, uint32_t factor, uint32_t place, const uint32_t *uses) {
    const reduced_graph *reduced = self->reduced;
    const table_facts *facts = &self->facts[table_of(reduced, factor)];
    const uint32_t first = reduced->first_edge[factor], arity = reduced_arity(reduced, factor);
    const factor_kind kind = reduced_kind(reduced, factor);
    const bool shared = uses[facts->twin] >= 4 * self->out->lanes || kind == FACTOR_ROWS ||
                        reduced_entries(reduced, factor) > LARGE_TABLE;
    message_shape shape;
    shape.flags = (shared ? BUNDLE_SHARED : 0U) | (facts->linear ? BUNDLE_LINEAR : 0U) |
                  (is_hub(reduced, reduced->variable_of[first + place]) ? BUNDLE_HUB : 0U) |
                  (kind == FACTOR_POTTS ? BUNDLE_POTTS : 0U) |
                  (kind == FACTOR_ROWS ? BUNDLE_ROWS : 0U);
    shape.entries = (uint32_t)reduced_entries(reduced, factor);
    shape.table = shared ? facts->twin : 0;
    shape.place = shared ? place : 0;
    for (uint32_t other = 0; other < arity; other++)
        shape.states[other == place ? 0 : other + (other < place)] =
            reduced_edge_states(reduced, first + other);
    return dictionary_add(&self->shapes, &shape,
                          offsetof(message_shape, states) + arity * sizeof(uint32_t));
}

/* Returns the arity. */
static uint32_t shape_numbered(const builder *self, uint32_t number, message_shape *shape) {
    const size_t bytes = dictionary_length(&self->shapes, number);
    if (shape)
        memcpy(shape, dictionary_key(&self->shapes, number), bytes);
    return (uint32_t)((bytes - offsetof(message_shape, states)) / sizeof(uint32_t));
}

static bool list_edges(builder *self, settle_error *error) {
    const reduced_graph *reduced = self->reduced;
    graph_layout *out = self->out;
    uint32_t *uses = pool_array(&self->scratch, uint32_t, reduced->graph->tables);
    cursor *cursors = pool_array(&self->scratch, cursor, reduced->variables);
    self->listed = pool_array(&self->scratch, listed_edge, reduced->edges);
    if (!pool_ok(&self->scratch, error))
        return false;
    place_variables(self, cursors);
    for (uint32_t factor = 0; factor < reduced->factors; factor++)
        uses[self->facts[table_of(reduced, factor)].twin]++;
    for (uint32_t edge = 0; edge < reduced->edges && !self->scratch.refused; edge++) {
        const uint32_t factor = reduced->factor_of[edge],
                       place = edge - reduced->first_edge[factor];
        const uint32_t far = reduced->variable_of[size_min(edge + 16, reduced->edges - 1)],
                       near = reduced->variable_of[size_min(edge + 8, reduced->edges - 1)];
        fetch_soon(&cursors[far]);
        fetch_soon(&reduced->incident.start[far]);
        fetch_soon(&self->listed[cursors[near].edge]);
        if (!part_holds(self->part, factor))
            continue;
        cursor *next = &cursors[reduced->variable_of[edge]];
        self->listed[next->edge++] =
            (listed_edge){edge, add_shape(self, factor, place, uses), place};
        out->cavity_of[edge] = next->cavity;
        next->cavity += reduced_edge_states(reduced, edge);
        out->peer_count += reduced_arity(reduced, factor) - 1;
    }
    return pool_ok(&self->scratch, error);
}

/* Its bundles share one table, or each has its own; a bundle of one message has one copy. */
static void add_bundles(builder *self, bundle_run *run) {
    graph_layout *out = self->out;
    message_shape shape;
    const uint32_t sources = shape_numbered(self, run->shape, &shape) - 1, lanes = out->lanes;
    const bool rows = shape.flags & BUNDLE_ROWS, shared = shape.flags & BUNDLE_SHARED;
    const size_t size = (size_t)shape.entries * (rows ? sources + 2 : 1);
    run->next_slot = out->bundle_count * lanes;
    if (!pool_grow(self->owner, out->bundles, out->bundle_count + divide_up(run->messages, lanes)))
        return;
    for (uint32_t first = 0; first < run->messages; first += lanes) {
        const uint32_t used = (uint32_t)size_min(lanes, run->messages - first);
        out->bundles[out->bundle_count++] = (graph_bundle){
            (uint32_t)out->value_count,
            shape.states[0],
            sources,
            (uint32_t)out->link_count,
            (uint32_t)out->entry_count,
            rows ? shape.entries : shape.entries / shape.states[0] / shape.states[sources],
            used,
            shape.flags | (used == 1 ? BUNDLE_SHARED : 0U)};
        out->entry_count += shared ? 0 : size * (used == 1 ? 1 : lanes);
        out->link_count += (size_t)sources * (lanes + 1);
        out->value_count += (size_t)shape.states[0] * lanes;
    }
    out->entry_count += shared ? size : 0;
}

static uint32_t first_edge_of(const graph_layout *out, uint32_t index) {
    return index < out->variable_count ? out->variables[index].first_edge
                                       : (uint32_t)out->edge_count;
}

/* A block is a variable for each lane, all of one degree and with messages of one shape. Each of
 * its bundles has one message into each, so that their beliefs too can be worked out side by side.
 */
static bool leads_block(const builder *self, const graph_variable *v, const graph_variable *end) {
    const uint32_t lanes = self->out->lanes;
    bool alike = end - v >= lanes && v->degree > 0;
    for (uint32_t lane = 1; alike && lane < lanes; lane++)
        alike = v[lane].degree == v->degree;
    for (uint32_t i = 1; alike && i < lanes * v->degree; i++)
        alike = self->listed[v->first_edge + i].shape == self->listed[v->first_edge].shape;
    return alike;
}

static bundle_run *run_of_edge(const builder *self, uint32_t listed) {
    return &self->runs[self->run_of[self->listed[listed].shape] - 1];
}

static void place_blocks(builder *self, const colour_range *range) {
    const graph_layout *out = self->out;
    for (graph_variable *v = out->variables + range->first_variable,
                        *end = out->variables + range->first_hub;
         v < end;) {
        v->leads_block = leads_block(self, v, end);
        for (uint32_t i = 0; v->leads_block && i < v->degree; i++)
            for (uint32_t lane = 0; lane < out->lanes; lane++)
                out->edge_slots[v[lane].first_edge + i] =
                    (uint32_t)run_of_edge(self, v->first_edge)->next_slot++;
        v += v->leads_block ? out->lanes : 1;
    }
}

static void place_the_rest(builder *self, const colour_range *range) {
    const graph_layout *out = self->out;
    for (const graph_variable *v = out->variables + range->first_variable;
         v < out->variables + range[1].first_variable; v += v->leads_block ? out->lanes : 1)
        for (uint32_t i = v->first_edge; !v->leads_block && i < v->first_edge + v->degree; i++)
            out->edge_slots[i] = (uint32_t)run_of_edge(self, i)->next_slot++;
}

/* Gives each message of one colour its slot. */
static void bundle_colour(builder *self, colour_range *range) {
    graph_layout *out = self->out;
    const uint32_t first = first_edge_of(out, range->first_variable),
                   end = first_edge_of(out, range[1].first_variable);
    uint32_t runs = 0;
    for (uint32_t i = first; i < end; i++) {
        uint32_t *run = &self->run_of[self->listed[i].shape];
        if (*run == 0)
            self->runs[(*run = ++runs) - 1] = (bundle_run){.shape = self->listed[i].shape};
        self->runs[*run - 1].messages++;
        out->first_peer[i + 1] =
            out->first_peer[i] + shape_numbered(self, self->listed[i].shape, NULL) - 1;
    }
    for (uint32_t run = 0; run < runs; run++)
        add_bundles(self, &self->runs[run]);
    if (self->in_blocks)
        place_blocks(self, range);
    place_the_rest(self, range);
    for (uint32_t run = 0; run < runs; run++)
        self->run_of[self->runs[run].shape] = 0;
    range[1].first_bundle = (uint32_t)out->bundle_count;
}

static bool bundle_messages(builder *self, settle_error *error) {
    graph_layout *out = self->out;
    self->runs = pool_array(&self->scratch, bundle_run, self->shapes.count);
    self->run_of = pool_array(&self->scratch, uint32_t, self->shapes.count);
    if (!pool_ok(&self->scratch, error))
        return false;
    for (colour_range *range = out->ranges; range < layout_range(out, BANDS, 0); range++)
        bundle_colour(self, range);
    const size_t slots = out->bundle_count * out->lanes,
                 largest = size_max(size_max(out->entry_count, out->value_count),
                                    size_max(out->link_count, out->peer_count));
    if (largest > INT32_MAX)
        return fail_input(error, "the model needs an array of %zu numbers, and the limit is 2^31",
                          largest);
    if (out->binary) {
        pool_release(self->owner, out->cavity_of);
        out->cavity_of = out->slot_of;
        out->cavity_count = slots;
    }
    out->targets = pool_array(self->owner, uint32_t, slots);
    out->numbers = pool_array(self->owner, uint32_t, slots);
    out->links = pool_array(self->owner, uint32_t, out->link_count);
    out->peers = pool_array(self->owner, uint32_t, out->peer_count);
    out->tables = pool_array(self->owner, float, out->entry_count);
    return pool_ok(self->owner, error);
}

/* Lanes past a bundle's last message repeat it, so that they read valid memory. */
static uint32_t lanes_taken(const graph_layout *out, uint32_t slot) {
    const uint32_t lane = slot % out->lanes;
    return lane + 1 == out->bundles[slot / out->lanes].used ? out->lanes - lane : 1;
}

static void fill_slots(void *context, size_t first, size_t end) {
    const builder *self = context;
    const graph_layout *out = self->out;
    for (size_t index = first; index < end; index++) {
        graph_variable *v = &out->variables[index];
        float excess = -1;
        for (uint32_t i = v->first_edge; i < v->first_edge + v->degree; i++) {
            const uint32_t slot = out->edge_slots[i];
            fetch_soon(&out->slot_of[self->listed[size_min(i + 16, out->edge_count - 1)].edge]);
            out->slot_of[self->listed[i].edge] = slot;
            out->edge_values[i] = layout_value_of(out, slot);
            for (uint32_t at = slot, past = slot + lanes_taken(out, slot); at < past; at++) {
                out->numbers[at] = self->listed[i].edge;
                out->targets[at] = (uint32_t)index;
            }
            excess += 1 - 1 / (float)(out->first_peer[i + 1] - out->first_peer[i] + 1);
        }
        v->excess = fmaxf(excess, 0);
    }
}

static void link_edges(void *context, size_t first, size_t end) {
    const builder *self = context;
    const graph_layout *out = self->out;
    for (size_t i = first; i < end; i++) {
        const listed_edge own = self->listed[i], ahead = self->listed[size_min(i + 16, end - 1)];
        const uint32_t slot = out->edge_slots[i], lane = slot % out->lanes,
                       taken = lanes_taken(out, slot);
        const graph_bundle *bundle = &out->bundles[slot / out->lanes];
        fetch_soon(&out->slot_of[ahead.edge]);
        fetch_soon(&out->cavity_of[ahead.edge]);
        for (uint32_t source = 0; source < bundle->sources; source++) {
            const uint32_t other = own.edge - own.place + source + (source >= own.place);
            uint32_t *link = out->links + bundle->first_link + (size_t)source * (out->lanes + 1);
            out->peers[out->first_peer[i] + source] = out->slot_of[other];
            if (lane == 0)
                link[0] = reduced_edge_states(self->reduced, other);
            for (uint32_t copy = 0; copy < taken; copy++)
                link[1 + lane + copy] = out->cavity_of[other];
        }
    }
}

bool graph_layout_build(graph_layout *out, pool *owner, const reduced_graph *reduced,
                        const graph_part *part, uint32_t lanes, const bp_settings *settings,
                        settle_error *error) {
    *out = (graph_layout){.lanes = lanes,
                          .binary = is_binary(reduced),
                          .logs = settings->task == TASK_MAP,
                          .colours = 1,
                          .variables = pool_array(owner, graph_variable, reduced->variables),
                          .edge_values = pool_array(owner, uint32_t, reduced->edges),
                          .edge_slots = pool_array(owner, uint32_t, reduced->edges),
                          .first_peer = pool_array(owner, uint32_t, (size_t)reduced->edges + 1),
                          .slot_of = pool_array(owner, uint32_t, reduced->edges),
                          .cavity_of = pool_array(owner, uint32_t, reduced->edges),
                          .index_of = pool_array(owner, uint32_t, reduced->variables)};
    builder self = {.owner = owner, .reduced = reduced, .part = part, .out = out};
    self.in_blocks = out->binary && settings->schedule->form == FORM_FLOOD;
    self.shapes.owner = &self.scratch;
    self.facts = pool_ok(owner, error) ? tables_describe(out, reduced, &self.scratch, error) : NULL;
    bool ok = self.facts && order_variables(&self, settings->schedule->form == FORM_SWEEP, error) &&
              list_edges(&self, error) && bundle_messages(&self, error);
    if (ok) {
        run_in_spans(out->variable_count, out->edge_count, fill_slots, &self);
        run_in_spans(out->edge_count, out->peer_count, link_edges, &self);
        ok = tables_fill(out, reduced, self.facts, error);
    }
    pool_free(&self.scratch);
    return ok;
}
