#include "solvers/exact/junction.h"

#include "base/limits.h"
#include "base/numbers.h"

#include <math.h>

enum { RUN = 256 }; /* about how many clique entries are worked out together */

/* A table of logs over the live states of some variables, the last varying fastest: a factor, a
 * unary, or a step's message. It belongs to the step of the first of them to be eliminated. */
typedef struct {
    const uint32_t *scope;
    uint32_t arity;
    size_t size;
    double *logs;
    double *marginal; /* during the pass down */
} table;

typedef struct {
    pool memory;
    const reduced_graph *reduced;
    const elimination *order;
    monitor *watch;
    uint32_t *step_of;    /* by variable; `steps` for one that takes no part */
    uint32_t *live_state; /* by state: a variable's live states, packed at its start */
    table *tables;        /* the factors, then each step's unary, then each step's message */
    buckets of_step;      /* the tables; those of no variable are under `steps` */
    size_t visited;
} junction;

/* A walk over one clique: `inner` entries at a time, the step's own variable varying fastest. */
typedef struct {
    const uint32_t *members; /* the tables */
    uint32_t count, outer_variables, states;
    size_t inner, outer;
    uint32_t radix[MAX_ARITY], digit[MAX_ARITY];
    size_t *base, *strides; /* by table; by table and outer variable */
    uint32_t *offsets;      /* by table and inner entry */
    double *logs;           /* by inner entry */
} walk;

static table *unary_of(const junction *self, uint32_t step) {
    return &self->tables[self->reduced->factors + step];
}
static table *message_of(const junction *self, uint32_t step) {
    return unary_of(self, step) + self->order->steps;
}

static table shaped(const junction *self, const uint32_t *scope, size_t arity) {
    table out = {scope, (uint32_t)arity, 1, NULL, NULL};
    for (size_t i = 0; i < arity; i++)
        out.size *= self->order->live_states[scope[i]];
    return out;
}

/* Where entry `index` of a factor's live table lies in its whole one. */
static size_t whole_entry(const junction *self, const table *part, size_t index) {
    size_t entry = 0, stride = 1;
    for (uint32_t slot = part->arity; slot-- > 0;) {
        const uint32_t variable = part->scope[slot], live = self->order->live_states[variable];
        entry += stride * self->live_state[self->reduced->first_state[variable] + index % live];
        stride *= self->reduced->cardinality[variable];
        index /= live;
    }
    return entry;
}

static void cut_table(junction *self, table *part, const uint32_t *scope, size_t arity,
                      const double *whole) {
    *part = shaped(self, scope, arity);
    part->logs = pool_array(&self->memory, double, part->size);
    for (size_t i = 0; part->logs && i < part->size; i++)
        part->logs[i] = whole[whole_entry(self, part, i)];
}

static bool prepare(junction *self, settle_error *error) {
    const reduced_graph *reduced = self->reduced;
    const elimination *order = self->order;
    const size_t count = reduced->factors + 2 * (size_t)order->steps;
    self->step_of = pool_array(&self->memory, uint32_t, reduced->variables);
    self->live_state = pool_array(&self->memory, uint32_t, reduced->states);
    self->tables = pool_array(&self->memory, table, count);
    uint32_t *home = pool_array(&self->memory, uint32_t, count);
    if (!pool_ok(&self->memory, error))
        return false;

    for (uint32_t v = 0; v < reduced->variables; v++) {
        self->step_of[v] = order->steps;
        for (uint32_t k = 0, live = 0; k < reduced->cardinality[v]; k++)
            if (!isinf(reduced->unary[reduced->first_state[v] + k]))
                self->live_state[reduced->first_state[v] + live++] = k;
    }
    for (uint32_t factor = 0; factor < reduced->factors; factor++)
        cut_table(self, &self->tables[factor], reduced_scope(reduced, factor),
                  reduced_arity(reduced, factor), reduced_table(reduced, factor));
    for (uint32_t step = 0; step < order->steps; step++) {
        self->step_of[order->variable[step]] = step;
        cut_table(self, unary_of(self, step), &order->variable[step], 1,
                  reduced->unary + reduced->first_state[order->variable[step]]);
        *message_of(self, step) = shaped(self, order->members + order->first_member[step],
                                         order->first_member[step + 1] - order->first_member[step]);
    }
    for (size_t i = 0; i < count; i++) {
        home[i] = order->steps;
        for (uint32_t slot = 0; slot < self->tables[i].arity; slot++)
            home[i] = (uint32_t)size_min(home[i], self->step_of[self->tables[i].scope[slot]]);
    }
    buckets_fill(&self->of_step, &self->memory, home, NULL, count, (size_t)order->steps + 1);
    return pool_ok(&self->memory, error);
}

static size_t stride_in(const junction *self, const table *part, uint32_t variable) {
    size_t stride = 1;
    for (uint32_t slot = part->arity; slot-- > 0;
         stride *= self->order->live_states[part->scope[slot]])
        if (part->scope[slot] == variable)
            return stride;
    return 0;
}

static bool walk_begin(const junction *self, uint32_t step, pool *scratch, walk *out) {
    const uint32_t *live = self->order->live_states, variable = self->order->variable[step];
    const table *separator = message_of(self, step);
    *out = (walk){.members = self->of_step.item + self->of_step.start[step],
                  .count = bucket_size(&self->of_step, step),
                  .outer_variables = separator->arity,
                  .states = live[variable],
                  .inner = live[variable]};
    while (out->outer_variables > 0 && out->inner < RUN / 2)
        out->inner *= live[separator->scope[--out->outer_variables]];
    out->outer = separator->size * out->states / out->inner;
    out->base = pool_array(scratch, size_t, out->count);
    out->strides = pool_array(scratch, size_t, (size_t)out->count * out->outer_variables);
    out->offsets = pool_array(scratch, uint32_t, out->count * out->inner);
    out->logs = pool_array(scratch, double, out->inner);
    if (scratch->refused)
        return false;

    for (uint32_t i = 0; i < out->outer_variables; i++)
        out->radix[i] = live[separator->scope[i]];
    for (size_t t = 0; t < out->count; t++) {
        const table *part = &self->tables[out->members[t]];
        for (uint32_t i = 0; i < out->outer_variables; i++)
            out->strides[t * out->outer_variables + i] = stride_in(self, part, separator->scope[i]);
        uint32_t *offsets = out->offsets + t * out->inner;
        size_t filled = 1;
        for (uint32_t i = separator->arity + 1; i-- > out->outer_variables;) {
            const uint32_t next = i == separator->arity ? variable : separator->scope[i];
            const uint32_t stride = (uint32_t)stride_in(self, part, next);
            for (size_t j = filled; j < filled * live[next]; j++)
                offsets[j] = offsets[j - filled] + stride;
            filled *= live[next];
        }
    }
    return true;
}

static void walk_add_up(const junction *self, walk *at) {
    memset(at->logs, 0, at->inner * sizeof *at->logs);
    for (size_t t = 0; t < at->count; t++) {
        const double *logs = self->tables[at->members[t]].logs + at->base[t];
        const uint32_t *offsets = at->offsets + t * at->inner;
        for (size_t j = 0; j < at->inner; j++)
            at->logs[j] += logs[offsets[j]];
    }
}

/* False when the monitor halts the work. */
static bool walk_on(junction *self, walk *at, uint32_t step) {
    for (uint32_t i = at->outer_variables; i-- > 0;) {
        const bool wraps = ++at->digit[i] == at->radix[i];
        for (size_t t = 0; t < at->count; t++)
            at->base[t] +=
                at->strides[t * at->outer_variables + i] * (wraps ? 1 - (size_t)at->radix[i] : 1);
        if (!wraps)
            break;
        at->digit[i] = 0;
    }
    self->visited += at->inner;
    if (!self->watch || self->visited < 1U << 20)
        return true;
    self->visited = 0;
    return monitor_go_on(self->watch, step, "width", self->order->width);
}

static bool halted(const junction *self) {
    return self->watch && self->watch->halted;
}

static void pass_up(junction *self, uint32_t step, bool maximise, walk *at) {
    double *out = message_of(self, step)->logs =
        pool_array(&self->memory, double, message_of(self, step)->size);
    for (size_t outer = 0; out && outer < at->outer; outer++) {
        walk_add_up(self, at);
        for (const double *row = at->logs; row < at->logs + at->inner; row += at->states)
            *out++ = maximise ? row[largest_of(row, at->states)] : log_sum_exp(row, at->states);
        if (!walk_on(self, at, step))
            return;
    }
}

/* p(clique) = p(separator) x exp(the clique's logs - its message), summed onto each of
 * its tables. */
static void pass_down(junction *self, uint32_t step, walk *at) {
    table *own = message_of(self, step);
    for (size_t t = 0; t < at->count; t++) {
        table *part = &self->tables[at->members[t]];
        part->marginal = pool_array(&self->memory, double, part->size);
    }
    for (size_t outer = 0, entry = 0; !self->memory.refused && outer < at->outer; outer++) {
        walk_add_up(self, at);
        for (double *row = at->logs; row < at->logs + at->inner; row += at->states, entry++) {
            const double chance = own->marginal ? own->marginal[entry] : 1;
            for (uint32_t k = 0; k < at->states; k++)
                row[k] = chance > 0 ? chance * exp(row[k] - own->logs[entry]) : 0;
        }
        for (size_t t = 0; t < at->count; t++) {
            double *marginal = self->tables[at->members[t]].marginal + at->base[t];
            for (size_t j = 0; j < at->inner; j++)
                marginal[at->offsets[t * at->inner + j]] += at->logs[j];
        }
        if (!walk_on(self, at, step))
            break;
    }
    pool_release(&self->memory, own->logs);
    pool_release(&self->memory, own->marginal);
}

typedef enum { SUM_UP, MAXIMISE_UP, SUM_DOWN } direction;

static bool pass(junction *self, direction way, settle_error *error) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < self->order->steps && !halted(self); i++) {
        const uint32_t step = way == SUM_DOWN ? self->order->steps - 1 - i : i;
        pool scratch = {0};
        walk at;
        if (walk_begin(self, step, &scratch, &at)) {
            if (way == SUM_DOWN)
                pass_down(self, step, &at);
            else
                pass_up(self, step, way == MAXIMISE_UP, &at);
        }
        ok = pool_ok(&scratch, error) && pool_ok(&self->memory, error);
        pool_free(&scratch);
    }
    return ok;
}

/* `index` holds the live state of each variable eliminated later, and gets this step's. */
static void choose(const junction *self, uint32_t step, uint32_t *index) {
    const uint32_t variable = self->order->variable[step], *live = self->order->live_states;
    uint32_t best = 0;
    double top = -INFINITY;
    for (index[variable] = 0; index[variable] < live[variable]; index[variable]++) {
        double score = 0;
        for (uint32_t i = self->of_step.start[step]; i < self->of_step.start[step + 1]; i++) {
            const table *part = &self->tables[self->of_step.item[i]];
            size_t entry = 0;
            for (uint32_t slot = 0; slot < part->arity; slot++)
                entry = entry * live[part->scope[slot]] + index[part->scope[slot]];
            score += part->logs[entry];
        }
        best = score > top ? index[variable] : best;
        top = fmax(top, score);
    }
    index[variable] = best;
}

bool junction_map(const reduced_graph *reduced, const elimination *order, int32_t *labels,
                  monitor *watch, settle_error *error) {
    junction self = {.reduced = reduced, .order = order, .watch = watch};
    uint32_t *index = pool_array(&self.memory, uint32_t, reduced->variables);
    const bool ok = prepare(&self, error) && pass(&self, MAXIMISE_UP, error);
    for (uint32_t step = order->steps; ok && !halted(&self) && step-- > 0;)
        choose(&self, step, index);
    for (uint32_t v = 0; ok && v < reduced->variables; v++)
        labels[v] = (int32_t)self.live_state[reduced->first_state[v] + index[v]];
    pool_free(&self.memory);
    return ok;
}

static double log_z_of(const junction *self) {
    const reduced_graph *reduced = self->reduced;
    const uint32_t steps = self->order->steps;
    double log_z = reduced->constant;
    for (uint32_t i = self->of_step.start[steps]; i < self->of_step.start[steps + 1]; i++)
        log_z += self->tables[self->of_step.item[i]].logs[0];
    for (uint32_t v = 0; v < reduced->variables; v++)
        if (self->step_of[v] == steps)
            log_z +=
                reduced->unary[reduced->first_state[v] + self->live_state[reduced->first_state[v]]];
    return log_z;
}

static void spread_out(const junction *self, const table *part, double *whole) {
    for (size_t i = 0; i < part->size; i++)
        whole[whole_entry(self, part, i)] = part->marginal ? part->marginal[i] : 1;
}

static bool collect(junction *self, marginal_set *out, settle_error *error) {
    const reduced_graph *reduced = self->reduced;
    for (uint32_t v = 0; v < reduced->variables; v++) {
        const table fixed = shaped(self, &v, 1);
        spread_out(
            self, self->step_of[v] < self->order->steps ? unary_of(self, self->step_of[v]) : &fixed,
            out->of_states + reduced->first_state[v]);
    }
    double *whole = NULL;
    size_t offset = 0;
    for (uint32_t factor = 0; factor < reduced->factors;
         offset += reduced_entries(reduced, factor++)) {
        if (!pool_grow(&self->memory, whole, reduced_entries(reduced, factor)))
            return pool_ok(&self->memory, error);
        memset(whole, 0, reduced_entries(reduced, factor) * sizeof *whole);
        spread_out(self, &self->tables[factor], whole);
        marginal_set_add_factor(out, reduced, factor, offset, whole);
    }
    return true;
}

bool junction_marginals(const reduced_graph *reduced, const elimination *order, bool only_log_z,
                        marginal_set *out, monitor *watch, settle_error *error) {
    junction self = {.reduced = reduced, .order = order, .watch = watch};
    bool ok = prepare(&self, error) && pass(&self, SUM_UP, error);
    if (ok && !halted(&self))
        out->log_z = log_z_of(&self);
    if (ok && !halted(&self) && !only_log_z && !isinf(out->log_z))
        ok = pass(&self, SUM_DOWN, error) && (halted(&self) || collect(&self, out, error));
    pool_free(&self.memory);
    return ok;
}
