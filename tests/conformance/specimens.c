#include "conformance/specimens.h"

enum { MOST_ENTRIES = MOST_STATES * MOST_STATES * MOST_STATES, MOST_FACTORS = 2 * MOST_VARIABLES };

const factor_graph *graph_of(settle_model *model) {
    if (model->kind == MODEL_GRAPH)
        return &model->graph;
    factor_graph *graph = pool_array(&model->memory, factor_graph, 1);
    if (!graph || !grid_lower(&model->grid, graph, &model->memory, NULL))
        abort();
    return graph;
}

static void add_random_factor(settle_model *model, specimen_kind kind, const uint32_t *scope,
                              size_t arity, uint32_t key) {
    const uint32_t *states = model->graph.cardinality, width = states[scope[arity - 1]];
    uint32_t size = 1;
    for (size_t slot = 0; slot < arity; slot++)
        size *= states[scope[slot]];
    double table[MOST_ENTRIES];
    for (uint32_t i = 0; i < size; i++)
        table[i] = 3 * random_uniform(key, i);
    if (kind == TWO_TREES && arity > 1)
        table[1] = -INFINITY;
    for (uint32_t row = 0; row < size; row += width) {
        const double scale = kind == TWO_NETWORKS ? log_sum_exp(table + row, width) : 0;
        for (uint32_t i = row; i < row + width; i++)
            table[i] = exp(table[i] - scale);
    }
    add_factor_to(model, scope, arity, table, size);
}

/* The even variables are one half, and the odd ones the other. */
static settle_model *two_graphs(specimen_kind kind, uint32_t seed) {
    static const uint32_t states[] = {2, 3, 2, 3, 2, 3, 3, 3, 2, 2};
    static const struct {
        size_t arity;
        uint32_t scope[MOST_SCOPE];
    } factors[] = {{1, {0}}, {2, {0, 2}}, {3, {4, 0, 6}}, {2, {6, 8}}, {2, {2, 4}}};
    settle_model *model = settle_model_new_graph(COUNT_OF(states), states, NULL);
    for (uint32_t f = 0; f < 2 * (COUNT_OF(factors) - (kind == TWO_TREES)); f++) {
        const uint32_t *even = factors[f / 2].scope,
                       scope[] = {even[0] + f % 2, even[1] + f % 2, even[2] + f % 2};
        add_random_factor(model, kind, scope, factors[f / 2].arity, random_key(seed, f));
    }
    model->graph.observed[HELD] = 2;
    return model;
}

/* The left columns are one half, and the right ones the other. */
static settle_model *two_grids(specimen_kind kind, uint32_t seed) {
    settle_model *model = make(
        kind == ISING_GRID ? (recipe){SYNTHETIC_ISING, 3, 4, .strength = 0.6, .seed = seed}
                           : (recipe){SYNTHETIC_COSTS, 2, 4, 3, 3,
                                      "smoothness.kind=potts,smoothness.weight=0.6", .seed = seed});
    grid_model *grid = &model->grid;
    for (size_t row = 0; row < grid->rows; row++)
        grid->right[row * (grid->cols - 1) + grid->cols / 2 - 1] = 0;
    if (kind == POTTS_GRID)
        grid_set_costs(grid, HELD, (double[]){INFINITY, INFINITY, 1});
    return model;
}

settle_model *specimen_new(specimen_kind kind, uint32_t seed) {
    return kind < ISING_GRID ? two_graphs(kind, seed) : two_grids(kind, seed);
}

static half half_of(const settle_model *specimen, uint32_t variable) {
    return specimen->kind == MODEL_GRAPH
               ? (half)(variable % 2)
               : (half)(variable % specimen->grid.cols >= specimen->grid.cols / 2);
}

typedef struct {
    const factor_graph *from;
    rewriting how;
    rewritten to;
    uint32_t place[MOST_VARIABLES]; /* in `to`, of each variable of `from`; UINT32_MAX for none */
    uint32_t streams;
} rewriter;

static void mix(rewriter *self, uint32_t *items, size_t count) {
    if (self->how.shuffled)
        shuffle(items, count, random_key(self->how.shuffled, self->streams++));
}

static bool is_allowed(const factor_graph *graph, uint32_t variable, uint32_t state) {
    return (graph->observed[variable] < 0 || graph->observed[variable] == (int32_t)state) &&
           isfinite(graph->unary[graph->first_state[variable] + state]);
}

static void choose_variables(rewriter *self, const settle_model *specimen) {
    rewritten *to = &self->to;
    uint32_t states[MOST_VARIABLES] = {0};
    for (uint32_t v = 0; v < self->from->variables; v++) {
        self->place[v] = UINT32_MAX;
        if (self->how.kept == BOTH_HALVES || self->how.kept == half_of(specimen, v))
            to->variable[to->variables++] = v;
    }
    mix(self, to->variable, to->variables);
    for (uint32_t v = 0; v < to->variables; v++) {
        self->place[to->variable[v]] = v;
        for (uint32_t k = 0; k < self->from->cardinality[to->variable[v]]; k++)
            if (self->how.held != BY_CUTTING_DOWN || is_allowed(self->from, to->variable[v], k))
                to->state[v][states[v]++] = k;
        mix(self, to->state[v], states[v]);
    }
    to->model = settle_model_new_graph(to->variables, states, NULL);
}

/* Leaves out a factor that reaches into a half that is not kept. */
static void copy_factor(rewriter *self, const uint32_t *scope, size_t arity, const double *logs) {
    const uint32_t *states = self->to.model->graph.cardinality;
    uint32_t slots[MOST_SCOPE] = {0, 1, 2}, new_scope[MOST_SCOPE];
    size_t stride[MOST_SCOPE], size = 1;
    mix(self, slots, arity - self->how.is_network);
    for (size_t slot = arity, step = 1; slot-- > 0; step *= self->from->cardinality[scope[slot]]) {
        stride[slot] = step;
        if ((new_scope[slot] = self->place[scope[slots[slot]]]) == UINT32_MAX)
            return;
        size *= states[new_scope[slot]];
    }
    double table[MOST_ENTRIES];
    for (size_t entry = 0; entry < size; entry++) {
        size_t source = 0;
        for (size_t slot = arity, rest = entry; slot-- > 0; rest /= states[new_scope[slot]]) {
            const uint32_t v = new_scope[slot];
            source += stride[slots[slot]] * self->to.state[v][rest % states[v]];
        }
        table[entry] = exp(logs[source]);
    }
    add_factor_to(self->to.model, new_scope, arity, table, size);
}

static void copy_evidence(rewriter *self, uint32_t v) {
    factor_graph *graph = &self->to.model->graph;
    const int32_t observed = self->from->observed[self->to.variable[v]];
    double table[MOST_STATES] = {0};
    for (uint32_t k = 0; k < graph->cardinality[v]; k++) {
        table[k] = (int32_t)self->to.state[v][k] == observed;
        if (table[k] > 0 && self->how.held == BY_EVIDENCE)
            graph->observed[v] = (int32_t)k;
    }
    if (observed >= 0 && self->how.held == BY_HARD_FACTOR)
        add_factor_to(self->to.model, &v, 1, table, graph->cardinality[v]);
}

rewritten rewrite(settle_model *specimen, rewriting how) {
    const factor_graph *from = graph_of(specimen);
    rewriter self = {from, .how = how};
    choose_variables(&self, specimen);
    uint32_t order[MOST_FACTORS];
    for (uint32_t f = 0; f < MOST_FACTORS; f++)
        order[f] = f;
    mix(&self, order, from->factors);
    for (const uint32_t *f = order; f < order + from->factors; f++)
        copy_factor(&self, graph_scope(from, *f), graph_arity(from, *f), graph_table(from, *f));
    for (uint32_t v = 0; v < from->variables; v++)
        if (graph_has_unary(from, v))
            copy_factor(&self, &v, 1, from->unary + from->first_state[v]);
    for (uint32_t v = 0; v < self.to.variables; v++)
        copy_evidence(&self, v);
    return self.to;
}
