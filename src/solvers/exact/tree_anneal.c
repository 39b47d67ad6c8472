#include "solvers/exact/tree_anneal.h"

#include "base/numbers.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/* Inverse temperatures, for a cost in bits. */
static const float HOT = 1.4F, WARM = 2.8F, COLD = 15;

/* What a set of axes amounts to, as three sums in one word: log2 of its entries in 32 bits, 16 of
 * them after the point; and in 16 bits each, how many of them are summed, and maximised. */
typedef uint64_t axis_sums;
static const axis_sums ONE_SUMMED = (axis_sums)1 << 32, ONE_MAXIMISED = (axis_sums)1 << 48;
enum { ONE_BIT = 1 << 16 };

/* A subtree whose tensors never outgrow its leaves is best as it is, and counts as one leaf. */
typedef struct {
    uint32_t child[2];
    uint32_t source; /* its node in the first tree */
    uint32_t rank;
    axis_sums own, step; /* of its axes, and of all those of its children */
    uint32_t axes[MAX_ARITY + 1];
} anneal_node;

typedef struct {
    anneal_node *nodes; /* leaves first */
    uint32_t leaves, count;
    axis_sums *weight;           /* by variable */
    uint32_t *needed, *in_first; /* by variable: the last move for which it was so */
    uint32_t move;
} annealer;

/* A float's bits are its log2 to within 0.09, in fixed point, which is near enough here. */
typedef union {
    float value;
    int32_t bits;
} float_bits;

static float entries_of(axis_sums axes) {
    return (float_bits){.bits = (int32_t)(((uint32_t)axes + 127 * ONE_BIT) << 7)}.value;
}

static float fast_log2(float value) {
    return (float)(float_bits){value}.bits * 0x1p-23F - 127;
}

static float cost_of(axis_sums inner_step, axis_sums inner, axis_sums outer_step) {
    return fast_log2(entries_of(inner_step) + ENTRY_COST * entries_of(inner) +
                     entries_of(outer_step));
}

/* No step may be vast, nor take a maximum while there is an axis to sum. */
static bool allowed(axis_sums step, axis_sums result) {
    const bool maximises = step - result >= ONE_MAXIMISED, sums = (uint16_t)(step / ONE_SUMMED);
    return (uint32_t)step < ONE_BIT * (uint32_t)log2(LARGEST_STEP) && !(maximises && sums);
}

static void mark(uint32_t *marks, const anneal_node *node, uint32_t move) {
    for (uint32_t i = 0; i < node->rank; i++)
        marks[node->axes[i]] = move;
}

/* Joins `a` and `c` into `out`, which keeps the axes that are marked as needed. */
static void combine(annealer *self, const anneal_node *a, const anneal_node *c, uint32_t *axes,
                    anneal_node *out) {
    const uint32_t move = self->move;
    axis_sums own = 0, step = a->own;
    uint32_t rank = 0;
    for (uint32_t i = 0; i < a->rank; i++) {
        const uint32_t axis = axes[rank] = a->axes[i], kept = self->needed[axis] == move;
        self->in_first[axis] = move;
        own += kept * self->weight[axis];
        rank += kept;
    }
    for (uint32_t i = 0; i < c->rank; i++) {
        const uint32_t axis = axes[rank] = c->axes[i], fresh = self->in_first[axis] != move,
                       kept = fresh & (self->needed[axis] == move);
        step += fresh * self->weight[axis];
        own += kept * self->weight[axis];
        rank += kept;
    }
    out->rank = rank;
    out->own = own;
    out->step = step;
}

static void try_move(annealer *self, anneal_node *outer, uint32_t random, float beta) {
    const uint32_t side = (random & 1) ^ (outer->child[random & 1] < self->leaves),
                   leaving = random >> 1 & 1;
    if (outer->child[side] < self->leaves)
        return;
    anneal_node *inner = &self->nodes[outer->child[side]], changed;
    uint32_t axes[2 * MAX_ARITY + 1];
    const uint32_t b = inner->child[leaving], c = outer->child[!side];
    self->move++;
    mark(self->needed, outer, self->move);
    mark(self->needed, &self->nodes[b], self->move);
    combine(self, &self->nodes[inner->child[!leaving]], &self->nodes[c], axes, &changed);

    /* The two steps eliminate the same axes between them as before. */
    const axis_sums step = outer->step + (inner->step - inner->own) - (changed.step - changed.own);
    if (!allowed(changed.step, changed.own) || !allowed(step, outer->own))
        return;
    const float rise =
        cost_of(changed.step, changed.own, step) - cost_of(inner->step, inner->own, outer->step);
    if (beta * rise > 24 - fast_log2((float)(random >> 8)))
        return;
    inner->rank = changed.rank;
    inner->own = changed.own;
    inner->step = changed.step;
    memcpy(inner->axes, axes, changed.rank * sizeof *axes);
    inner->child[leaving] = c;
    outer->child[!side] = b;
    outer->step = step;
}

static void cool_down(annealer *self, annealing terms) {
    const uint32_t steps = self->count - self->leaves;
    const size_t sweeps = steps > 1 ? (size_t)(fmin(terms.moves, UINT32_MAX) / steps) : 0;
    const float first = terms.gentle ? WARM : HOT;
    for (size_t sweep = 0; sweep < sweeps && parallel_go_on(terms.workers); sweep++) {
        const float beta = first * powf(COLD / first, (float)sweep / (float)sweeps);
        const uint32_t key = random_key(terms.key, (uint32_t)sweep);
        for (uint32_t i = self->leaves; i < self->count; i++)
            try_move(self, &self->nodes[i], random_bits(key, i), beta);
    }
}

static axis_sums sums_of(const annealer *self, const uint32_t *axes, size_t count) {
    axis_sums sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += self->weight[axes[i]];
    return sum;
}

/* Returns how many nodes are loose: not within a subtree that is best as it is. */
static uint32_t find_loose(const tree *from, bool *loose) {
    uint32_t count = 0;
    for (uint32_t i = from->shape->leaves; i < from->count; i++) {
        const tree_node *node = &from->nodes[i];
        const double larger =
            fmax(from->nodes[node->child[0]].entries, from->nodes[node->child[1]].entries);
        loose[i] = loose[node->child[0]] || loose[node->child[1]] || node->entries > larger;
        count += loose[i];
    }
    return count;
}

static uint32_t copy_node(annealer *self, const tree *from, uint32_t node, uint32_t index) {
    anneal_node *out = &self->nodes[index];
    out->source = node;
    out->rank = from->nodes[node].rank;
    memcpy(out->axes, tree_axes(from, node), out->rank * sizeof *out->axes);
    out->own = sums_of(self, out->axes, out->rank);
    return index;
}

static void copy_tree(annealer *self, const tree *from, const bool *loose, uint32_t *index_of) {
    const network_shape *shape = from->shape;
    for (uint32_t v = 0; v < shape->variables; v++)
        self->weight[v] = (axis_sums)lround(ONE_BIT * log2(shape->states[v])) +
                          (shape->roles[v] == SUMMED ? ONE_SUMMED : 0) +
                          (shape->roles[v] == MAXIMISED ? ONE_MAXIMISED : 0);
    for (uint32_t node = 0, leaves = 0, count = self->leaves; node < from->count; node++) {
        if (!loose[node])
            continue;
        anneal_node *step = &self->nodes[index_of[node] = copy_node(self, from, node, count++)];
        const axis_list eliminated = tree_eliminated(from, node);
        step->step = step->own + sums_of(self, eliminated.axis, eliminated.count);
        for (size_t side = 0; side < 2; side++) {
            const uint32_t child = from->nodes[node].child[side];
            step->child[side] =
                loose[child] ? index_of[child] : copy_node(self, from, child, leaves++);
        }
    }
}

/* `renamed` is by node of the first tree, and `order` has room for every node. */
static void rebuild(const annealer *self, const tree *from, const bool *loose, uint32_t *renamed,
                    uint32_t *order, tree *out) {
    for (uint32_t node = 0; node < from->count; node++) {
        const uint32_t *child = from->nodes[node].child;
        if (!loose[node])
            renamed[node] = tree_is_leaf(from, node)
                                ? node
                                : tree_join(out, renamed[child[0]], renamed[child[1]]);
    }
    uint32_t listed = 0;
    if (self->count > self->leaves)
        order[listed++] = self->count - 1;
    for (uint32_t i = 0; i < listed; i++)
        for (size_t side = 0; side < 2; side++)
            if (self->nodes[order[i]].child[side] >= self->leaves)
                order[listed++] = self->nodes[order[i]].child[side];
    while (listed-- > 0) {
        const anneal_node *step = &self->nodes[order[listed]];
        renamed[step->source] = tree_join(out, renamed[self->nodes[step->child[0]].source],
                                          renamed[self->nodes[step->child[1]].source]);
    }
}

bool tree_anneal(tree *out, const tree *from, annealing terms, settle_error *error) {
    const uint32_t variables = from->shape->variables;
    pool scratch = {0};
    bool *loose = pool_array(&scratch, bool, from->count);
    const uint32_t steps = loose ? find_loose(from, loose) : 0;
    annealer self = {.nodes = pool_array(&scratch, anneal_node, 2 * (size_t)steps + 1),
                     .leaves = steps + 1,
                     .count = 2 * steps + 1,
                     .weight = pool_array(&scratch, axis_sums, variables),
                     .needed = pool_array(&scratch, uint32_t, variables),
                     .in_first = pool_array(&scratch, uint32_t, variables)};
    uint32_t *by_node = pool_array(&scratch, uint32_t, from->count),
             *order = pool_array(&scratch, uint32_t, self.count);
    const bool ok = tree_begin(out, from->shape, from->sliced, error) && pool_ok(&scratch, error);
    if (ok) {
        copy_tree(&self, from, loose, by_node);
        cool_down(&self, terms);
        rebuild(&self, from, loose, by_node, order, out);
    }
    pool_free(&scratch);
    return ok && pool_ok(&out->memory, error);
}
