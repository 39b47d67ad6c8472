#include "solvers/exact/tree.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

double step_cost(const tree_node *node) {
    return STEP_COST + HOST_COST * fmin(node->products, SMALL_STEP) + node->products +
           ENTRY_COST * node->entries;
}

static tree_node *add_node(tree *self, size_t most_axes) {
    if (!pool_grow(&self->memory, self->axes, self->axes_used + most_axes + 1) ||
        !pool_grow(&self->memory, self->beneath, self->axes_used + most_axes + 1))
        return NULL;
    tree_node *node = &self->nodes[self->count++];
    *node = (tree_node){.first_axis = self->axes_used, .entries = 1};
    return node;
}

static void add_axis(tree *self, tree_node *node, uint32_t axis, uint32_t beneath) {
    self->axes[self->axes_used] = axis;
    self->beneath[self->axes_used++] = beneath;
    node->rank++;
    node->entries *= self->shape->states[axis];
}

bool tree_begin(tree *out, const network_shape *shape, const bool *sliced, settle_error *error) {
    *out = (tree){.shape = shape, .slices = 1};
    out->sliced = pool_array(&out->memory, bool, shape->variables);
    out->degree = pool_array(&out->memory, uint32_t, shape->variables);
    out->nodes = pool_array(&out->memory, tree_node, 2 * (size_t)shape->leaves - 1);
    if (!pool_ok(&out->memory, error))
        return false;
    for (uint32_t v = 0; sliced && v < shape->variables; v++) {
        out->sliced[v] = sliced[v];
        out->slices *= sliced[v] ? shape->states[v] : 1;
    }
    for (uint32_t leaf = 0; leaf < shape->leaves; leaf++) {
        tree_node *node = add_node(out, leaf_rank(shape, leaf));
        for (uint32_t i = 0; node && i < leaf_rank(shape, leaf); i++) {
            const uint32_t axis = leaf_axes(shape, leaf)[i];
            out->degree[axis]++;
            if (!out->sliced[axis])
                add_axis(out, node, axis, 1);
        }
    }
    return pool_ok(&out->memory, error);
}

/* How many of a node's leaves have an axis of it; 0 for another axis. */
static uint32_t leaves_with(const tree *self, const tree_node *node, uint32_t axis) {
    for (size_t i = node->first_axis; i < node->first_axis + node->rank; i++)
        if (self->axes[i] == axis)
            return self->beneath[i];
    return 0;
}

static void take_axis(tree *self, tree_node *node, uint32_t axis, uint32_t beneath) {
    const axis_role end = self->shape->roles[axis];
    node->products *= self->shape->states[axis];
    if (beneath < self->degree[axis] || end == KEPT)
        add_axis(self, node, axis, beneath);
    else
        node->maximises = end == MAXIMISED;
}

uint32_t tree_join(tree *self, uint32_t a, uint32_t b) {
    const tree_node *first = &self->nodes[a], *second = &self->nodes[b];
    tree_node *node = self->memory.refused ? NULL : add_node(self, first->rank + second->rank);
    if (!node)
        return 0;
    node->child[0] = a;
    node->child[1] = b;
    node->products = 1;
    for (size_t i = first->first_axis; i < first->first_axis + first->rank; i++)
        take_axis(self, node, self->axes[i],
                  self->beneath[i] + leaves_with(self, second, self->axes[i]));
    for (size_t i = second->first_axis; i < second->first_axis + second->rank; i++)
        if (!leaves_with(self, first, self->axes[i]))
            take_axis(self, node, self->axes[i], self->beneath[i]);
    self->products += node->products;
    self->cost += step_cost(node);
    return tree_root(self);
}

void tree_free(tree *self) {
    pool_free(&self->memory);
    *self = (tree){0};
}

void tree_keep_cheaper(tree *best, tree *rival) {
    if (rival->count == 0 || (best->count > 0 && best->cost <= rival->cost))
        return;
    const tree dearer = *best;
    *best = *rival;
    *rival = dearer;
}

void tree_mark_large(const tree *self, double small_step, bool *large) {
    for (uint32_t i = self->shape->leaves; i < self->count; i++) {
        const uint32_t *child = self->nodes[i].child;
        const double inputs = self->nodes[child[0]].entries + self->nodes[child[1]].entries;
        large[i] = small_step == 0 || self->nodes[i].products > inputs + small_step ||
                   large[child[0]] || large[child[1]];
    }
}

axis_list tree_eliminated(const tree *self, size_t node) {
    layout a, b, out;
    tree_layout(self, self->nodes[node].child[0], &a);
    tree_layout(self, self->nodes[node].child[1], &b);
    tree_layout(self, node, &out);
    const axis_list all = axes_joined(&a.axes, &b.axes);
    return axes_without(&all, &out.axes);
}

bool tree_follow(tree *out, const network_shape *shape, const tree *pattern, const bool *sliced,
                 settle_error *error) {
    if (!tree_begin(out, shape, sliced, error))
        return false;
    for (uint32_t node = shape->leaves; node < pattern->count; node++)
        tree_join(out, pattern->nodes[node].child[0], pattern->nodes[node].child[1]);
    return pool_ok(&out->memory, error);
}

double tree_largest(const tree *self) {
    double largest = 1;
    for (uint32_t node = 0; node < self->count; node++)
        largest = fmax(largest, self->nodes[node].entries);
    return largest;
}

/* Bucket elimination. Each turn has a list of the tensors that wait for it; a last turn, after
 * those of the variables, joins what is left. */
typedef struct {
    tree *out;
    uint32_t turns;
    uint32_t *turn_of;      /* by variable */
    uint32_t *first, *next; /* by turn and by node: a node plus 1, or 0 at the end */
    struct sized_node {
        double entries;
        uint32_t node;
    } * members;
} bucket_line;

static void wait_for_turn(bucket_line *line, uint32_t node) {
    uint32_t turn = line->turns - 1;
    for (uint32_t i = 0; i < line->out->nodes[node].rank; i++)
        turn = (uint32_t)size_min(turn, line->turn_of[tree_axes(line->out, node)[i]]);
    line->next[node] = line->first[turn];
    line->first[turn] = node + 1;
}

static int smaller_first(const void *a, const void *b) {
    const struct sized_node *x = a, *y = b;
    return x->entries != y->entries ? compare_numbers(&x->entries, &y->entries)
                                    : compare_counts(&x->node, &y->node);
}

static void take_turn(bucket_line *line, uint32_t turn) {
    size_t count = 0;
    for (uint32_t link = line->first[turn]; link; link = line->next[link - 1])
        line->members[count++] = (struct sized_node){line->out->nodes[link - 1].entries, link - 1};
    if (count == 0)
        return;
    qsort(line->members, count, sizeof *line->members, smaller_first);
    uint32_t node = line->members[0].node;
    for (size_t i = 1; i < count; i++)
        node = tree_join(line->out, node, line->members[i].node);
    wait_for_turn(line, node);
}

static bool has_summed_axis(const network_shape *shape, uint32_t leaf) {
    for (uint32_t i = 0; i < leaf_rank(shape, leaf); i++)
        if (shape->roles[leaf_axes(shape, leaf)[i]] == SUMMED)
            return true;
    return false;
}

/* A unary joins the first table that has its variable, which costs next to nothing. That of a
 * maximised variable keeps away from the sums, and so holds its maximum back until they are done.
 * `unary` is by variable, and starts as zeros. */
static void place_leaves(bucket_line *line, uint32_t *unary) {
    const network_shape *shape = line->out->shape;
    uint32_t constant = 0;
    for (uint32_t leaf = 1; leaf < shape->leaves; leaf++) {
        const uint32_t *axes = leaf_axes(shape, leaf);
        if (leaf_rank(shape, leaf) == 1 && line->out->degree[*axes] == 1 &&
            shape->roles[*axes] != KEPT) {
            constant = tree_join(line->out, constant, leaf);
        } else if (leaf_rank(shape, leaf) == 1) {
            unary[*axes] = unary[*axes] ? tree_join(line->out, unary[*axes], leaf) : leaf;
        } else {
            uint32_t node = leaf;
            for (uint32_t i = 0; i < leaf_rank(shape, leaf); i++) {
                if (!unary[axes[i]] ||
                    (shape->roles[axes[i]] == MAXIMISED && has_summed_axis(shape, leaf)))
                    continue;
                node = tree_join(line->out, node, unary[axes[i]]);
                unary[axes[i]] = 0;
            }
            wait_for_turn(line, node);
        }
    }
    wait_for_turn(line, constant);
    for (uint32_t v = 0; v < shape->variables; v++)
        if (unary[v])
            wait_for_turn(line, unary[v]);
}

bool tree_from_order(tree *out, const network_shape *shape, const elimination *order,
                     settle_error *error) {
    pool scratch = {0};
    bucket_line line = {out,
                        order->steps + 1,
                        pool_array(&scratch, uint32_t, shape->variables),
                        pool_array(&scratch, uint32_t, (size_t)order->steps + 1),
                        pool_array(&scratch, uint32_t, 2 * (size_t)shape->leaves),
                        pool_array(&scratch, struct sized_node, shape->leaves)};
    uint32_t *unary = pool_array(&scratch, uint32_t, shape->variables);
    const bool ok = tree_begin(out, shape, NULL, error) && pool_ok(&scratch, error);
    if (ok) {
        memset(line.turn_of, 0xFF, shape->variables * sizeof *line.turn_of);
        for (uint32_t turn = 0; turn < order->steps; turn++)
            line.turn_of[order->variable[turn]] = turn;
        place_leaves(&line, unary);
    }
    for (uint32_t turn = 0; ok && !out->memory.refused && turn < line.turns; turn++)
        take_turn(&line, turn);
    pool_free(&scratch);
    return ok && pool_ok(&out->memory, error);
}
