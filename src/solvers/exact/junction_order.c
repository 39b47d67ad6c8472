#include "solvers/exact/junction_order.h"

#include "base/heap.h"
#include "base/numbers.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

enum {
    WIDEST = 64, /* no clique this wide could be stored, so its fill is not worth counting */
    SPARE_EFFORT = 1 << 24, /* pairs to look at, past the budget, to be able to name the width */
    RETRY_EFFORT = 1 << 24, /* pairs to look at in all further tries */
};

/* The graph that is left. Lists keep eliminated variables until they are next walked. */
typedef struct {
    pool memory;
    const reduced_graph *reduced;
    uint32_t **neighbours, *listed, *degree;
    bool *gone;
    uint64_t *pairs; /* a hash set of the edges; 0 is empty */
    size_t pair_count, capacity, effort;
    heap queue;
    uint32_t ties; /* a key for breaking them; 0 takes the smaller clique */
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

static void rank(moral_graph *graph, const uint32_t *live_states, uint32_t variable) {
    const uint32_t degree = graph->degree[variable];
    double fill = 1e9 + degree;
    if (degree <= WIDEST) {
        const uint32_t *list = neighbours_of(graph, variable);
        double log_size = 0;
        fill = 0;
        for (uint32_t i = 0; i < degree; i++) {
            log_size += log(live_states[list[i]]);
            for (uint32_t j = 0; j < i; j++)
                fill += !*pair_slot(graph, pair_of(list[i], list[j]));
        }
        fill += graph->ties ? random_uniform(graph->ties, variable) : log_size / (1 + log_size);
        graph->effort += (size_t)degree * degree / 2 + 8;
    }
    heap_set(&graph->queue, variable, -fill);
}

/* New edges change the fill of the clique's members, and of variables next to two of them. */
static void rerank(moral_graph *graph, const uint32_t *live_states, const uint32_t *clique,
                   size_t count, bool filled, uint32_t *touches) {
    for (size_t i = 0; i < count; i++)
        rank(graph, live_states, clique[i]);
    for (int clearing = 0; filled && clearing < 2; clearing++) {
        for (size_t i = 0; i < count; i++)
            touches[clique[i]] = clearing ? 0 : 2;
        for (size_t i = 0; i < count; i++)
            for (uint32_t j = 0; graph->degree[clique[i]] <= WIDEST && j < graph->degree[clique[i]];
                 j++) {
                const uint32_t other = graph->neighbours[clique[i]][j];
                touches[other] = clearing ? 0 : touches[other] + 1;
                if (touches[other] == 2)
                    rank(graph, live_states, other);
            }
    }
}

static bool begin(moral_graph *graph, elimination *order, pool *owner, settle_error *error) {
    const reduced_graph *reduced = graph->reduced;
    pool *memory = &graph->memory;
    *order =
        (elimination){.live_states = pool_array(owner, uint32_t, reduced->variables),
                      .variable = pool_array(owner, uint32_t, reduced->variables),
                      .first_member = pool_array(owner, size_t, (size_t)reduced->variables + 1),
                      .members = pool_array(owner, uint32_t, 1),
                      .fits = true};
    graph->neighbours = pool_array(memory, uint32_t *, reduced->variables);
    graph->listed = pool_array(memory, uint32_t, reduced->variables);
    graph->degree = pool_array(memory, uint32_t, reduced->variables);
    graph->gone = pool_array(memory, bool, reduced->variables);
    heap_init(&graph->queue, memory, reduced->variables);
    if (!pool_ok(owner, error) || !pool_ok(memory, error))
        return false;
    for (uint32_t v = 0; v < reduced->variables; v++) {
        for (uint32_t state = reduced->first_state[v]; state < reduced->first_state[v + 1]; state++)
            order->live_states[v] += !isinf(reduced->unary[state]);
        graph->gone[v] = order->live_states[v] <= 1;
    }
    for (uint32_t factor = 0; factor < reduced->factors; factor++)
        join_all(graph, reduced_scope(reduced, factor), reduced_arity(reduced, factor));
    return pool_ok(memory, error);
}

/* Records the step, and returns its separator. */
static const uint32_t *take_step(moral_graph *graph, elimination *order, pool *owner,
                                 uint32_t variable) {
    const uint32_t *list = neighbours_of(graph, variable), degree = graph->degree[variable];
    const size_t start = order->first_member[order->steps];
    if (!pool_grow(owner, order->members, start + degree))
        return NULL;
    double size = 1;
    for (uint32_t i = 0; i < degree; i++) {
        order->members[start + i] = list[i];
        graph->degree[list[i]]--;
        size *= order->live_states[list[i]];
    }
    graph->gone[variable] = true;
    order->variable[order->steps] = variable;
    order->first_member[++order->steps] = start + degree;
    order->width = (uint32_t)size_max(order->width, degree);
    order->stored += size;
    order->work += size * order->live_states[variable];
    return order->members + start;
}

/* Follows `sequence` if there is one, else the least fill. */
static bool eliminate(moral_graph *graph, elimination *order, pool *owner, const uint32_t *sequence,
                      elimination_budget budget, size_t spare_effort, settle_error *error) {
    const uint32_t variables = graph->reduced->variables;
    uint32_t *touches = pool_array(&graph->memory, uint32_t, variables);
    if (!begin(graph, order, owner, error))
        return false;
    for (uint32_t v = 0; !sequence && v < variables; v++)
        if (!graph->gone[v])
            rank(graph, order->live_states, v);

    size_t effort_limit = SIZE_MAX;
    for (uint32_t i = 0; i < variables; i++) {
        if (!monitor_work_on(budget.watch))
            return true;
        const uint32_t variable = sequence ? sequence[i] : graph->queue.item[0],
                       degree = graph->degree[variable];
        if (!sequence)
            heap_set(&graph->queue, variable, -INFINITY);
        if (graph->gone[variable])
            continue;
        const uint32_t *separator = take_step(graph, order, owner, variable);
        if (!separator)
            return pool_ok(owner, error);
        if (order->fits && (order->stored > budget.stored || order->work > budget.work)) {
            order->fits = false;
            effort_limit = graph->effort + spare_effort;
        }
        if (graph->effort + (size_t)degree * degree >= effort_limit)
            return true;
        const bool filled = join_all(graph, separator, degree);
        if (!pool_ok(&graph->memory, error))
            return false;
        if (!sequence)
            rerank(graph, order->live_states, separator, degree, filled, touches);
    }
    order->complete = true;
    return true;
}

bool elimination_greedy(elimination *order, pool *owner, const reduced_graph *reduced,
                        elimination_budget budget, settle_error *error) {
    moral_graph graph = {.reduced = reduced};
    const bool ok = eliminate(&graph, order, owner, NULL, budget, 0, error);
    pool_free(&graph.memory);
    return ok;
}

static void discard(elimination *order, pool *owner) {
    pool_release(owner, order->live_states);
    pool_release(owner, order->variable);
    pool_release(owner, order->first_member);
    pool_release(owner, order->members);
}

/* Try 1 follows the variables' numbers; try 2 goes breadth first from a far corner. */
static bool sweep_sequence(const reduced_graph *reduced, uint32_t attempt, uint32_t *sequence,
                           settle_error *error) {
    for (uint32_t v = 0; v < reduced->variables; v++)
        sequence[v] = v;
    return attempt == 1 ||
           (reduced_breadth_first(reduced, 0, sequence, error) &&
            reduced_breadth_first(reduced, sequence[reduced->variables - 1], sequence, error));
}

bool elimination_best(elimination *order, pool *owner, const reduced_graph *reduced,
                      elimination_budget budget, settle_error *error) {
    bool ok = true;
    size_t effort = 0;
    for (uint32_t attempt = 0; ok && (attempt < 3 || effort < RETRY_EFFORT); attempt++) {
        /* Looking further must cost less than it could save. */
        if (attempt > 0 && (!monitor_work_on(budget.watch) ||
                            (order->fits && order->work < 4.0 * (double)effort + 1e5)))
            break;
        moral_graph graph = {.reduced = reduced, .ties = attempt < 3 ? 0 : attempt};
        uint32_t *sequence = attempt == 1 || attempt == 2
                                 ? pool_array(&graph.memory, uint32_t, reduced->variables)
                                 : NULL;
        elimination found;
        ok = pool_ok(&graph.memory, error) &&
             (!sequence || sweep_sequence(reduced, attempt, sequence, error)) &&
             eliminate(&graph, &found, owner, sequence, budget, attempt == 0 ? SPARE_EFFORT : 0,
                       error);
        if (ok && (attempt == 0 || (found.fits && (!order->fits || found.work < order->work)))) {
            if (attempt > 0)
                discard(order, owner);
            *order = found;
        } else if (ok) {
            discard(&found, owner);
        }
        effort += graph.effort + 20 * (size_t)reduced->variables;
        pool_free(&graph.memory);
    }
    return ok;
}
