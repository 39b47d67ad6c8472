#include "views/lowering.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

enum {
    /* The most variables of a logical factor that becomes one table. A sampler cannot step through
     * hidden variables that others determine, so for solvers other than BP it is larger. */
    SMALL_FOR_MESSAGES = 4,
    SMALL_FOR_OTHERS = 10,
    LARGEST_NOISY_OR = 22,
    SAVING = 4, /* a table must be this much larger than its compact form for that to be kept */
    SMALL_TABLE = 4096,
    VAST = 1 << 24,
    MOST_ENTRIES = 1 << 29,
};

/* One of the source's factors, on its way. */
typedef struct {
    lowering *self;
    uint32_t factor, arity;
    factor_kind kind;
    const uint32_t *scope;
    const double *table;
    size_t size;
    uint32_t next_table; /* for its next piece; factors that share a table share its pieces */
    uint32_t *hidden;    /* the next hidden variable */
    settle_error *error;
} factor_job;

static factor_job job_for(lowering *self, uint32_t factor, settle_error *error) {
    const factor_graph *source = self->source;
    return (factor_job){self,
                        factor,
                        graph_arity(source, factor),
                        graph_kind(source, factor),
                        graph_scope(source, factor),
                        graph_table(source, factor),
                        graph_entries(source, factor),
                        .error = error};
}

static uint32_t states_at(const factor_job *on, uint32_t slot) {
    return on->self->source->cardinality[on->scope[slot]];
}

static size_t dense_size(const factor_job *on) {
    size_t size = 1;
    for (uint32_t slot = 0; slot < on->arity; slot++)
        size = size_times(size, states_at(on, slot));
    return size;
}

static bool stays_compact(const factor_job *on) {
    bool stays = on->self->terms.passes_messages && on->arity > 1 &&
                 dense_size(on) > SAVING * (on->kind == FACTOR_POTTS ? states_at(on, 0) : on->size);
    for (uint32_t slot = 0; slot < on->arity; slot++)
        stays &= states_at(on, slot) > 1;
    return stays;
}

static bool needs_selector(const factor_job *on) {
    size_t linked = 0;
    for (uint32_t slot = 0; slot < on->arity; slot++)
        linked += on->size * states_at(on, slot);
    return on->kind == FACTOR_ROWS && !stays_compact(on) &&
           dense_size(on) > size_max(linked, SMALL_TABLE);
}

/* The hidden variables of a logical factor: each takes the place of two inputs. */
static uint32_t gate_count(const factor_job *on) {
    const lowering_terms terms = on->self->terms;
    const uint32_t small = on->kind == FACTOR_NOISY_OR && !terms.sums ? LARGEST_NOISY_OR
                           : terms.passes_messages                    ? SMALL_FOR_MESSAGES
                                                                      : SMALL_FOR_OTHERS;
    return on->kind < FACTOR_OR || on->arity <= small ? 0 : on->arity - SMALL_FOR_MESSAGES;
}

/* Adds a factor. If its table is new, it is left to fill: all zeros, and taken from nowhere. */
static bool add_piece(factor_job *on, const uint32_t *scope, size_t arity, size_t size,
                      bool *is_new) {
    lowering *self = on->self;
    factor_graph *graph = &self->graph;
    const size_t first = graph_entry_count(graph);
    *is_new = on->next_table == graph->tables;
    if (*is_new && on->kind != FACTOR_TABLE && size_plus(first, size) > MOST_ENTRIES)
        return fail_input(on->error,
                          "as tables, this model's factors would have over %d entries; the solver "
                          "\"bp\" keeps them compact",
                          MOST_ENTRIES);
    if (!pool_grow(&self->memory, self->origin, (size_t)graph->factors + 1) ||
        (*is_new && !pool_grow(&self->memory, self->taken_from, first + size)))
        return pool_ok(&self->memory, on->error);
    if (*is_new && !graph_add_table(graph, size, on->error))
        return false;
    for (size_t i = first; *is_new && i < first + size; i++) {
        graph->entries[i] = -INFINITY;
        self->taken_from[i] = -1;
    }
    self->origin[graph->factors] = on->factor;
    return graph_add_factor(graph, scope, arity, on->next_table++, on->error);
}

static double *new_table(const factor_job *on) {
    const factor_graph *graph = &on->self->graph;
    return graph->entries + graph->first_entry[graph->tables - 1];
}

static void take_entry(const factor_job *on, size_t entry, size_t from) {
    double *to = new_table(on) + entry;
    *to = on->table[from];
    on->self->taken_from[to - on->self->graph.entries] = (int32_t)from;
}

static bool copy_factor(factor_job *on, const uint32_t *scope, size_t arity, factor_kind kind) {
    const factor_graph *source = on->self->source;
    bool is_new = false;
    if (!add_piece(on, scope, arity, on->size, &is_new))
        return false;
    for (size_t i = 0; is_new && i < on->size; i++)
        take_entry(on, i, i);
    return !is_new || kind == FACTOR_TABLE ||
           graph_set_form(&on->self->graph, source->forms[source->table_of[on->factor]], on->error);
}

static bool expand(factor_job *on) {
    bool is_new = false;
    if (!add_piece(on, on->scope, on->arity, dense_size(on), &is_new))
        return false;
    const size_t states = states_at(on, 0);
    for (size_t i = 0; is_new && on->kind == FACTOR_POTTS && i < states * states; i++)
        take_entry(on, i, i / states == i % states);
    for (size_t row = 0; is_new && on->kind == FACTOR_ROWS && row < on->size; row++) {
        const uint32_t *listed = graph_rows(on->self->source, on->factor) + row * on->arity;
        size_t entry = 0;
        for (uint32_t slot = 0; slot < on->arity; slot++)
            entry = entry * states_at(on, slot) + listed[slot];
        take_entry(on, entry, row);
    }
    return true;
}

/* A hidden variable chooses the row, and each of the others must agree with it. */
static bool select_row(factor_job *on) {
    const uint32_t selector = (*on->hidden)++, *rows = graph_rows(on->self->source, on->factor);
    bool ok = copy_factor(on, &selector, 1, FACTOR_TABLE), is_new = false;
    for (uint32_t slot = 0; ok && slot < on->arity; slot++) {
        const size_t states = states_at(on, slot);
        ok = add_piece(on, (uint32_t[]){selector, on->scope[slot]}, 2, on->size * states, &is_new);
        for (size_t row = 0; ok && is_new && row < on->size; row++)
            new_table(on)[row * states + rows[row * on->arity + slot]] = 0;
    }
    return ok;
}

/* The first input is the highest bit. */
static size_t gate_output(factor_kind kind, size_t bits, size_t inputs) {
    size_t ones = 0;
    for (size_t i = 0; i < inputs; i++)
        ones += bits >> i & 1;
    return kind == FACTOR_OR ? ones > 0 : kind == FACTOR_AND ? ones == inputs : ones % 2;
}

/* Inputs are numbered from the factor's own to the hidden ones, which never fail to act. */
static void fill_noisy_gate(const factor_job *on, size_t first, size_t inputs, bool is_last) {
    for (size_t bits = 0; bits < (size_t)1 << inputs; bits++) {
        double log_off = is_last ? log1p(-exp(on->table[on->arity - 1])) : 0;
        for (size_t i = 0; i < inputs; i++)
            if (bits >> (inputs - 1 - i) & 1)
                log_off +=
                    first + i + 1 < on->arity ? log1p(-exp(on->table[first + i])) : -INFINITY;
        new_table(on)[2 * bits] = log_off;
        new_table(on)[2 * bits + 1] = log(-expm1(log_off));
    }
}

static void fill_gate(const factor_job *on, size_t inputs, bool is_last) {
    for (size_t entry = 0; entry < (size_t)2 << inputs; entry++) {
        const bool agrees = gate_output(on->kind, entry / 2, inputs) == entry % 2;
        if (is_last)
            take_entry(on, entry, on->kind == FACTOR_PARITY ? !agrees : agrees);
        else if (agrees)
            new_table(on)[entry] = 0;
    }
}

/* Inputs wait in a queue, which the output of each gate joins, so the tree is balanced. */
static bool add_gates(factor_job *on) {
    const uint32_t count = gate_count(on), own = on->arity - 1, first_hidden = *on->hidden;
    if (on->kind == FACTOR_NOISY_OR && count > 0 && !on->self->terms.sums)
        return fail_input(on->error,
                          "factor %u is a noisy-OR of %u parents; for the task \"map\", or a beta "
                          "other than 1, the limit is %d",
                          on->factor, own, LARGEST_NOISY_OR - 1);
    for (uint32_t gate = 0; gate <= count; gate++) {
        const bool is_last = gate == count;
        const uint32_t first = 2 * gate, inputs = is_last ? own - count : 2;
        uint32_t scope[LARGEST_NOISY_OR];
        bool is_new = false;
        for (uint32_t i = first; i < first + inputs; i++)
            scope[i - first] = i < own ? on->scope[i] : first_hidden + i - own;
        scope[inputs] = is_last ? on->scope[own] : (*on->hidden)++;
        if (!add_piece(on, scope, inputs + 1, (size_t)2 << inputs, &is_new))
            return false;
        if (is_new && on->kind == FACTOR_NOISY_OR)
            fill_noisy_gate(on, first, inputs, is_last);
        else if (is_new)
            fill_gate(on, inputs, is_last);
    }
    return true;
}

static bool lower_factors(lowering *self, settle_error *error) {
    const factor_graph *source = self->source;
    factor_graph *graph = &self->graph;
    uint32_t hidden = source->variables;
    bool ok = true;
    graph->factors = graph->tables = graph->formed = 0;
    graph->table_revision = source->table_revision;
    memset(self->first_piece, 0xFF, source->tables * sizeof *self->first_piece);
    for (uint32_t factor = 0; ok && factor < source->factors; factor++) {
        uint32_t *first = &self->first_piece[source->table_of[factor]];
        factor_job on = job_for(self, factor, error);
        on.hidden = &hidden;
        on.next_table = *first = *first == UINT32_MAX ? graph->tables : *first;
        ok = on.kind >= FACTOR_OR ? add_gates(&on)
             : on.kind == FACTOR_TABLE || stays_compact(&on)
                 ? copy_factor(&on, on.scope, on.arity, on.kind)
             : needs_selector(&on) ? select_row(&on)
                                   : expand(&on);
    }
    return ok;
}

bool lowering_build(lowering *out, const factor_graph *source, lowering_terms terms,
                    settle_error *error) {
    pool_free(&out->memory);
    *out = (lowering){.source = source, .terms = terms};
    pool *memory = &out->memory;
    size_t variables = source->variables;
    uint32_t *cardinality = pool_copy(memory, source->cardinality, variables, sizeof *cardinality);
    for (uint32_t factor = 0; factor < source->factors; factor++) {
        const factor_job on = job_for(out, factor, error);
        const size_t end =
            variables + (on.kind == FACTOR_ROWS ? needs_selector(&on) : gate_count(&on));
        while (variables < end && pool_grow(memory, cardinality, end))
            cardinality[variables++] = on.kind == FACTOR_ROWS ? (uint32_t)on.size : 2;
    }
    uint32_t *labels = source->labels ? pool_array(memory, uint32_t, variables) : NULL;
    for (size_t v = 0; labels && v < variables; v++)
        labels[v] = v < source->variables ? source->labels[v] : labels[v - 1] + 1;
    out->first_piece = pool_array(memory, uint32_t, source->tables);
    if (!pool_ok(memory, error) ||
        !graph_init(&out->graph, memory, variables, cardinality, 0, error))
        return false;
    out->graph.labels = labels;
    out->graph.listed = source->listed;
    return lower_factors(out, error);
}

bool lowering_is_vast(const factor_graph *source) {
    double entries = 0;
    for (uint32_t factor = 0, counted = 0; source->formed && factor < source->factors; factor++) {
        if (graph_kind(source, factor) != FACTOR_POTTS || source->table_of[factor] < counted)
            continue;
        const double states = source->cardinality[*graph_scope(source, factor)];
        entries += states > SAVING ? states * states : 0;
        counted = source->table_of[factor] + 1;
    }
    return entries > VAST;
}

bool lowering_refresh(lowering *self, const double *unary, settle_error *error) {
    const factor_graph *source = self->source;
    memcpy(self->graph.unary, unary, source->first_state[source->variables] * sizeof *unary);
    self->graph.log_constant = source->log_constant;
    return self->graph.table_revision == source->table_revision || lower_factors(self, error);
}

/* A gate is off with a product of (1 - p), and the chain rule leads back through that to each ln p.
 * At p = 1 the slope depends on assignments that have no chance, and so is NaN. */
static void credit_noisy_gate(const lowering *self, uint32_t piece, size_t entry, double chance,
                              double *own) {
    const factor_graph *graph = &self->graph, *source = self->source;
    const uint32_t origin = self->origin[piece], leak = graph_arity(source, origin) - 1,
                   inputs = graph_arity(graph, piece) - 1,
                   first =
                       2 * (graph->table_of[piece] - self->first_piece[source->table_of[origin]]);
    const double *row = graph_table(graph, piece) + entry / 2 * 2,
                 *logs = graph_table(source, origin),
                 of_off = entry % 2 ? -chance * exp(row[0] - row[1]) : chance;
    for (uint32_t i = 0; i < inputs && first + i < leak; i++)
        if (entry >> (inputs - i) & 1)
            own[first + i] -= of_off / expm1(-logs[first + i]);
    if (graph_scope(graph, piece)[inputs] < source->variables)
        own[leak] -= of_off / expm1(-logs[leak]);
}

/* Adds the chance of an entry of a piece to the entries of the table that it was made from. */
static void credit(const lowering *self, uint32_t piece, size_t entry, double chance, double *own) {
    const int32_t from =
        self->taken_from[self->graph.first_entry[self->graph.table_of[piece]] + entry];
    if (from >= 0)
        own[from] += chance;
    else if (chance > 0 && graph_kind(self->source, self->origin[piece]) == FACTOR_NOISY_OR)
        credit_noisy_gate(self, piece, entry, chance, own);
}

void lowering_gather_marginals(const lowering *self, const float *marginals, float *out,
                               pool *scratch) {
    const factor_graph *graph = &self->graph, *source = self->source;
    double *sums = NULL;
    for (uint32_t factor = 0, piece = 0; factor < source->factors; factor++) {
        const size_t size = graph_entries(source, factor);
        if (!pool_grow(scratch, sums, size))
            return;
        memset(sums, 0, size * sizeof *sums);
        for (; piece < graph->factors && self->origin[piece] == factor; piece++)
            for (size_t i = 0; i < graph_entries(graph, piece); i++)
                credit(self, piece, i, *marginals++, sums);
        for (size_t i = 0; i < size; i++)
            *out++ = (float)sums[i];
    }
    pool_release(scratch, sums);
}

void lowering_gather_counts(const lowering *self, const double *counts, double *out) {
    const factor_graph *graph = &self->graph, *source = self->source;
    for (uint32_t piece = 0, table = 0; piece < graph->factors; piece++) {
        if (graph->table_of[piece] != table) /* tables come in the order of their first use */
            continue;
        double *own = out + source->first_entry[source->table_of[self->origin[piece]]];
        for (size_t i = 0; i < graph_entries(graph, piece); i++)
            credit(self, piece, i, *counts++, own);
        table++;
    }
}
