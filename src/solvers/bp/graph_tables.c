#include "solvers/bp/graph_tables.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "base/system.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    LINEAR_RANGE = 50, /* in logs: such a table's sums stay far above the smallest float */
    LOOK_AHEAD = 16,
};

typedef struct {
    const reduced_graph *reduced;
    bool logs;
    table_facts *facts;
    uint32_t *hashes;
} table_scan;

static size_t table_size(const factor_graph *graph, size_t table) {
    return graph->first_entry[table + 1] - graph->first_entry[table];
}

static const double *table_entries(const reduced_graph *reduced, size_t table) {
    return reduced->entries + reduced->graph->first_entry[table];
}

static void describe_span(void *context, size_t first, size_t end) {
    const table_scan *self = context;
    const factor_graph *graph = self->reduced->graph;
    for (size_t t = first; t < end; t++) {
        const double *entries = table_entries(self->reduced, t);
        double low = INFINITY, top = -DBL_MAX;
        for (size_t i = 0; i < table_size(graph, t); i++) {
            low = entries[i] < low ? entries[i] : low;
            top = entries[i] > top ? entries[i] : top;
        }
        self->facts[t] = (table_facts){top, (uint32_t)t,
                                       table_kind(graph, t) == FACTOR_TABLE && !self->logs &&
                                           top - low <= LINEAR_RANGE};
        self->hashes[t] = (uint32_t)hash_bytes(0, entries, table_size(graph, t) * sizeof *entries);
    }
}

static bool are_twins(const table_scan *self, uint32_t a, uint32_t b) {
    const factor_graph *graph = self->reduced->graph;
    return self->hashes[a] == self->hashes[b] && table_size(graph, a) == table_size(graph, b) &&
           memcmp(table_entries(self->reduced, a), table_entries(self->reduced, b),
                  table_size(graph, a) * sizeof(double)) == 0;
}

/* Files repeat their tables in full, so equal ones are found by content. A place in `seen` holds a
 * table's number plus one. */
static bool find_twins(const table_scan *self, uint32_t *seen, size_t places) {
    const factor_graph *graph = self->reduced->graph;
    bool found = false;
    for (uint32_t t = 0; t < graph->tables; t++) {
        fetch_soon(&seen[self->hashes[size_min(t + LOOK_AHEAD, graph->tables - 1)] & (places - 1)]);
        if (table_kind(graph, t) != FACTOR_TABLE)
            continue;
        size_t at = self->hashes[t] & (places - 1);
        while (seen[at] && !are_twins(self, seen[at] - 1, t))
            at = (at + 1) & (places - 1);
        found |= seen[at] != 0;
        seen[at] = seen[at] ? seen[at] : t + 1;
        self->facts[t].twin = seen[at] - 1;
    }
    return found;
}

table_facts *tables_describe(graph_layout *layout, const reduced_graph *reduced, pool *owner,
                             settle_error *error) {
    const factor_graph *graph = reduced->graph;
    size_t places = 1;
    while (places < 2 * (size_t)graph->tables)
        places *= 2;
    pool scratch = {0};
    table_scan self = {reduced, layout->logs, pool_array(owner, table_facts, graph->tables),
                       pool_array(&scratch, uint32_t, graph->tables)};
    uint32_t *seen = pool_array(&scratch, uint32_t, places);
    const bool ok = pool_ok(owner, error) && pool_ok(&scratch, error);
    if (ok)
        run_in_spans(graph->tables, graph_entry_count(graph), describe_span, &self);
    if (ok && graph->table_revision == 0) /* tables that have changed may change again */
        layout->has_twins = find_twins(&self, seen, places);
    pool_free(&scratch);
    return ok ? self.facts : NULL;
}

/* How an edge's variable lies in its factor's table. */
typedef struct {
    uint32_t table;
    uint32_t stride; /* from one of its states to the next; 1 only for the last variable */
} edge_view;

typedef struct {
    const reduced_graph *reduced;
    const table_facts *facts;
    graph_layout *layout;
    edge_view *views;
} filling;

static void view_edges(void *context, size_t first, size_t end) {
    const filling *self = context;
    const reduced_graph *reduced = self->reduced;
    for (size_t factor = first; factor < end; factor++) {
        edge_view view = {table_of(reduced, factor), 1};
        for (uint32_t edge = reduced->first_edge[factor + 1];
             edge-- > reduced->first_edge[factor];) {
            self->views[edge] = view;
            view.stride *= reduced_edge_states(reduced, edge);
        }
    }
}

/* One lane's table, as the model has it. */
typedef struct {
    const double *entries;
    double top;
    size_t stride;
} lane_table;

/* A zero must stay one at any scale; but a sum cannot take infinities. */
static float stored_log(const reduced_graph *reduced, const lane_table *from, size_t entry) {
    const double below_top = from->entries[entry] - from->top;
    return (float)(reduced->rescaled        ? below_top / reduced->scale
                   : below_top > DEAD_STATE ? below_top
                                            : DEAD_STATE);
}

static void list_rows(const reduced_graph *reduced, uint32_t edge, const lane_table *from,
                      float *to) {
    const uint32_t factor = reduced->factor_of[edge], arity = reduced_arity(reduced, factor),
                   target = edge - reduced->first_edge[factor],
                   *states = graph_rows(reduced->graph, reduced->original[factor]);
    for (size_t row = 0; row < reduced_entries(reduced, factor); row++, states += arity) {
        *to++ = stored_log(reduced, from, row);
        *to++ = (float)states[target];
        for (uint32_t slot = 0, start = 0; slot < arity; slot++)
            if (slot != target) {
                *to++ = (float)(start + states[slot]);
                start += reduced->cardinality[reduced_scope(reduced, factor)[slot]];
            }
    }
}

/* Writes a table as [other sources][target][last source], `step` floats apart. */
static void orient_table(const filling *self, const graph_bundle *bundle, const lane_table *from,
                         float *to, size_t step) {
    const graph_layout *layout = self->layout;
    const size_t states = bundle->states,
                 last =
                     layout
                         ->links[bundle->first_link + (bundle->sources - 1) * (layout->lanes + 1)],
                 apart = from->stride == 1 ? states : 1, run = size_max(from->stride, last);
    for (size_t start = 0; start < bundle->outer * last * states; start += run * states)
        for (size_t outer = start; outer < start + run; outer += last)
            for (size_t k = 0; k < states; k++)
                for (size_t x = 0; x < last; x++, to += step) {
                    const float stored =
                        stored_log(self->reduced, from, outer + k * from->stride + x * apart);
                    *to = bundle->flags & BUNDLE_LINEAR ? expf(stored) : stored;
                }
}

/* Tables lie anywhere. Each stage reads what the one before has asked for. */
static void fetch_ahead(const filling *self, size_t slot) {
    const graph_layout *layout = self->layout;
    const size_t stage = layout->lanes;
    if (slot + 3 * stage >= layout->bundle_count * layout->lanes)
        return;
    const uint32_t far = self->views[layout->numbers[slot + 2 * stage]].table,
                   near = self->views[layout->numbers[slot + stage]].table;
    fetch_soon(&self->views[layout->numbers[slot + 3 * stage]]);
    fetch_soon(&self->facts[far]);
    fetch_soon(&self->reduced->graph->first_entry[far]);
    fetch_soon(table_entries(self->reduced, near));
    fetch_soon(table_entries(self->reduced, near) + 3);
}

/* A bundle is LINEAR if all its tables can be. */
static void fill_bundle(const filling *self, size_t index) {
    const reduced_graph *reduced = self->reduced;
    const graph_layout *layout = self->layout;
    graph_bundle *bundle = &layout->bundles[index];
    const uint32_t *edges = layout->numbers + index * layout->lanes,
                   copies = bundle->flags & BUNDLE_SHARED ? 1 : layout->lanes;
    bool linear = true;
    for (uint32_t lane = 0; lane < copies; lane++)
        linear &= self->facts[self->views[edges[lane]].table].linear;
    bundle->flags = (bundle->flags & ~(uint32_t)BUNDLE_LINEAR) | (linear ? BUNDLE_LINEAR : 0U);
    if (index > 0 && bundle->first_entry == bundle[-1].first_entry)
        return;
    for (uint32_t lane = 0; lane < copies; lane++) {
        const edge_view view = self->views[edges[lane]];
        const lane_table from = {table_entries(reduced, view.table), self->facts[view.table].top,
                                 view.stride};
        float *to = layout->tables + bundle->first_entry + lane;
        fetch_ahead(self, index * layout->lanes + lane);
        for (size_t entry = 0; bundle->flags & BUNDLE_POTTS && entry < 2; entry++)
            to[entry * copies] = stored_log(reduced, &from, entry);
        if (bundle->flags & BUNDLE_ROWS)
            list_rows(reduced, edges[lane], &from, to);
        else if (!(bundle->flags & BUNDLE_POTTS))
            orient_table(self, bundle, &from, to, copies);
    }
}

static void fill_bundles(void *context, size_t first, size_t end) {
    for (size_t index = first; index < end; index++)
        fill_bundle(context, index);
}

bool tables_fill(graph_layout *layout, const reduced_graph *reduced, const table_facts *facts,
                 settle_error *error) {
    pool scratch = {0};
    filling self = {reduced, facts, layout, pool_array(&scratch, edge_view, reduced->edges)};
    const bool ok = pool_ok(&scratch, error);
    if (ok) {
        run_in_spans(reduced->factors, reduced->edges, view_edges, &self);
        run_in_spans(layout->bundle_count, layout->entry_count, fill_bundles, &self);
        layout->table_revision = reduced->table_revision;
    }
    pool_free(&scratch);
    return ok;
}

bool tables_refill(graph_layout *layout, const reduced_graph *reduced, settle_error *error) {
    pool scratch = {0};
    const table_facts *facts = tables_describe(layout, reduced, &scratch, error);
    const bool ok = facts && tables_fill(layout, reduced, facts, error);
    pool_free(&scratch);
    return ok;
}
