#include "solvers/exact/elimination.h"

#include "base/heap.h"
#include "base/numbers.h"
#include "base/random.h"

#include <math.h>

enum {
    WIDEST = 64,      /* no clique this wide could be stored, so its fill is not worth counting */
    PAIR_EFFORT = 10, /* instructions to look a pair up */
};

/* The graph that is left. Lists keep eliminated variables until they are next walked. */
typedef struct {
    pool memory;
    const network_shape *shape;
    elimination_terms terms;
    uint32_t **neighbours, *listed, *degree, *touches;
    float *bits; /* by variable: log2 of its states */
    bool *gone;
    uint64_t *pairs; /* a hash set of the edges; 0 is empty */
    size_t pair_count, capacity, effort;
    heap queue;
} moral_graph;

static uint64_t *pair_slot(const moral_graph *graph, uint64_t pair) {
    for (size_t at = (pair * 0x9e3779b97f4a7c15U) >> 24;; at++) {
        uint64_t *slot = &graph->pairs[at & (graph->capacity - 1)];
        if (!*slot || *slot == pair)
            return slot;
    }
}

static uint64_t pair_of(uint32_t a, uint32_t b) {
    return a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
}

static bool widen_pairs(moral_graph *graph) {
    uint64_t *old = graph->pairs;
    const size_t old_capacity = graph->capacity, capacity = size_max(256, 4 * old_capacity);
    uint64_t *pairs = pool_array(&graph->memory, uint64_t, capacity);
    if (!pairs)
        return false;
    graph->pairs = pairs;
    graph->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            *pair_slot(graph, old[i]) = old[i];
    pool_release(&graph->memory, old);
    return true;
}

static void list_neighbour(moral_graph *graph, uint32_t of, uint32_t neighbour) {
    if (!pool_grow(&graph->memory, graph->neighbours[of], size_max(4, graph->listed[of] + 1)))
        return;
    graph->neighbours[of][graph->listed[of]++] = neighbour;
    graph->degree[of]++;
}

/* Joins all pairs among those of `members` that are left; returns whether any was new. */
static bool join_all(moral_graph *graph, const uint32_t *members, size_t count) {
    const size_t before = graph->pair_count;
    graph->effort += count * count / 2;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i && !graph->gone[members[i]]; j++) {
            if (graph->gone[members[j]])
                continue;
            if (2 * graph->pair_count >= graph->capacity && !widen_pairs(graph))
                return false;
            uint64_t *slot = pair_slot(graph, pair_of(members[i], members[j]));
            if (*slot)
                continue;
            *slot = pair_of(members[i], members[j]);
            graph->pair_count++;
            list_neighbour(graph, members[i], members[j]);
            list_neighbour(graph, members[j], members[i]);
        }
    return graph->pair_count > before;
}

static const uint32_t *neighbours_of(moral_graph *graph, uint32_t variable) {
    uint32_t *list = graph->neighbours[variable], kept = 0;
    for (uint32_t i = 0; i < graph->listed[variable]; i++)
        if (!graph->gone[list[i]])
            list[kept++] = list[i];
    graph->listed[variable] = kept;
    return list;
}

/* Among equals, the smaller clique goes first, unless there is noise. */
static double fill_of(moral_graph *graph, uint32_t variable) {
    const uint32_t degree = graph->degree[variable];
    if (degree > WIDEST)
        return 1e9 + degree;
    const uint32_t *list = neighbours_of(graph, variable), noise = graph->terms.noise;
    const bool weighted = graph->terms.rule == LEAST_WEIGHTED_FILL;
    double fill = 0, bits = 0;
    for (uint32_t i = 0; i < degree; i++) {
        bits += graph->bits[list[i]];
        for (uint32_t j = 0; j < i; j++)
            if (!*pair_slot(graph, pair_of(list[i], list[j])))
                fill += weighted ? graph->bits[list[i]] * graph->bits[list[j]] : 1;
    }
    graph->effort += (size_t)degree * degree / 2 + 8;
    return noise ? (fill + 1) * (1 + random_uniform(noise, variable) / 4)
                 : fill + bits / (1 + bits);
}

static void rank(moral_graph *graph, uint32_t variable) {
    const double later = 1e12 * graph->shape->fates[variable];
    heap_set(&graph->queue, variable, -(fill_of(graph, variable) + later));
}

/* New edges change the fill of the clique's members, and of variables next to two of them. */
static void rerank(moral_graph *graph, const uint32_t *clique, size_t count, bool filled) {
    uint32_t *touches = graph->touches;
    for (size_t i = 0; i < count; i++)
        rank(graph, clique[i]);
    for (int clearing = 0; filled && clearing < 2; clearing++) {
        for (size_t i = 0; i < count; i++)
            touches[clique[i]] = clearing ? 0 : 2;
        for (size_t i = 0; i < count; i++)
            for (uint32_t j = 0; graph->degree[clique[i]] <= WIDEST && j < graph->degree[clique[i]];
                 j++) {
                const uint32_t other = graph->neighbours[clique[i]][j];
                touches[other] = clearing ? 0 : touches[other] + 1;
                if (touches[other] == 2)
                    rank(graph, other);
            }
    }
}

static bool begin(moral_graph *graph) {
    const network_shape *shape = graph->shape;
    pool *memory = &graph->memory;
    graph->neighbours = pool_array(memory, uint32_t *, shape->variables);
    graph->listed = pool_array(memory, uint32_t, shape->variables);
    graph->degree = pool_array(memory, uint32_t, shape->variables);
    graph->touches = pool_array(memory, uint32_t, shape->variables);
    graph->bits = pool_array(memory, float, shape->variables);
    graph->gone = pool_array(memory, bool, shape->variables);
    if (!heap_init(&graph->queue, memory, shape->variables) || memory->refused)
        return false;
    for (uint32_t v = 0; v < shape->variables; v++) {
        graph->bits[v] = log2f((float)shape->states[v]);
        graph->gone[v] = shape->states[v] == 1;
    }
    for (uint32_t leaf = 0; leaf < shape->leaves; leaf++)
        join_all(graph, leaf_axes(shape, leaf), leaf_rank(shape, leaf));
    return !memory->refused;
}

/* Appends the component of `root` to the first `count` of `queue`, and returns the new count. */
static uint32_t spread_from(const moral_graph *graph, uint32_t root, bool *seen, uint32_t *queue,
                            uint32_t count) {
    uint32_t next = count;
    for (seen[queue[count++] = root] = true; next < count; next++)
        for (uint32_t i = 0; i < graph->listed[queue[next]]; i++)
            if (!seen[graph->neighbours[queue[next]][i]])
                seen[queue[count++] = graph->neighbours[queue[next]][i]] = true;
    return count;
}

/* Each component is swept from a far corner, where a first sweep of it ends. */
static void list_breadth_first(moral_graph *graph, uint32_t *sequence) {
    const uint32_t variables = graph->shape->variables, noise = graph->terms.noise,
                   start = noise ? random_below(noise, 0, variables) : 0;
    bool *seen = pool_array(&graph->memory, bool, 2 * (size_t)variables);
    for (uint32_t i = 0, count = 0; seen && count < variables; i++) {
        const uint32_t root = (start + i) % variables;
        if (seen[root])
            continue;
        const uint32_t corner = sequence[spread_from(graph, root, seen, sequence, count) - 1];
        count = spread_from(graph, corner, seen + variables, sequence, count);
    }
}

static void rank_all(moral_graph *graph, bool greedy, uint32_t *sequence) {
    const network_shape *shape = graph->shape;
    for (uint32_t v = 0; v < shape->variables; v++)
        sequence[v] = v;
    if (graph->terms.rule == BREADTH_FIRST)
        list_breadth_first(graph, sequence);
    for (uint32_t i = 0; i < shape->variables; i++)
        if (greedy)
            rank(graph, i);
        else
            heap_set(&graph->queue, sequence[i],
                     -(i + (double)shape->variables * shape->fates[sequence[i]]));
}

static void eliminate(moral_graph *graph, elimination *order) {
    const network_shape *shape = graph->shape;
    const bool greedy = graph->terms.rule <= LEAST_WEIGHTED_FILL;
    rank_all(graph, greedy, order->variable);
    for (uint32_t i = 0; i < shape->variables; i++) {
        const uint32_t variable = graph->queue.item[0], degree = graph->degree[variable];
        heap_set(&graph->queue, variable, -INFINITY);
        if (shape->states[variable] == 1)
            continue;
        const uint32_t *clique = neighbours_of(graph, variable);
        double entries = shape->states[variable];
        for (uint32_t j = 0; j < degree; j++) {
            graph->degree[clique[j]]--;
            entries *= shape->states[clique[j]];
        }
        order->work += entries;
        if (order->work > graph->terms.most_work || graph->memory.refused ||
            (i % 64 == 0 && !team_go_on(graph->terms.workers)))
            return;
        graph->gone[variable] = true;
        if (shape->fates[variable] != KEPT)
            order->variable[order->steps++] = variable;
        const bool filled = join_all(graph, clique, degree);
        if (greedy)
            rerank(graph, clique, degree, filled);
    }
    order->complete = true;
}

bool elimination_find(elimination *out, pool *owner, const network_shape *shape,
                      elimination_terms terms, settle_error *error) {
    moral_graph graph = {.shape = shape, .terms = terms};
    *out = (elimination){.variable = pool_array(owner, uint32_t, shape->variables)};
    if (out->variable && begin(&graph))
        eliminate(&graph, out);
    out->effort = PAIR_EFFORT * ((double)graph.effort + 20.0 * shape->leaves);
    const bool ok = pool_ok(owner, error) && pool_ok(&graph.memory, error);
    pool_free(&graph.memory);
    return ok;
}
