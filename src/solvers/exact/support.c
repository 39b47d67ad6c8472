#include "solvers/exact/support.h"

#include "base/buckets.h"
#include "base/numbers.h"

typedef struct {
    node_support *nodes;
    pool *owner;
    const tree *order;
    size_t terms_left;
    uint32_t *number; /* by offset in the tensor at hand: its entry plus 1, or 0 */
} finder;

/* By entry of a child. */
typedef struct {
    uint32_t *key;    /* its offset among the axes that the children share */
    uint32_t *offset; /* what it adds to the offset in the parent */
} placing;

/* Only one child `counts_shared` axes toward the offset in the parent. */
static placing place_child(const finder *self, uint32_t child, const layout *shared,
                           const layout *out, bool counts_shared, pool *scratch) {
    const node_support *own = &self->nodes[child];
    const uint32_t rank = self->order->nodes[child].rank, *axes = tree_axes(self->order, child);
    const placing found = {pool_array(scratch, uint32_t, own->size),
                           pool_array(scratch, uint32_t, own->size)};
    uint32_t states[MAX_ARITY], in_key[MAX_ARITY], in_out[MAX_ARITY];
    for (uint32_t i = 0; i < rank; i++) {
        states[i] = self->order->shape->states[axes[i]];
        in_key[i] = layout_stride(shared, axes[i]);
        in_out[i] = counts_shared || !in_key[i] ? layout_stride(out, axes[i]) : 0;
    }
    for (size_t entry = 0; !scratch->refused && entry < own->size; entry++)
        for (uint32_t i = 0, rest = own->offsets[entry]; i < rank; rest /= states[i++]) {
            found.key[entry] += rest % states[i] * in_key[i];
            found.offset[entry] += rest % states[i] * in_out[i];
        }
    return found;
}

/* Entries are numbered as they are first reached. The larger child is then read in its order. */
static void list_terms(finder *self, uint32_t node, unsigned larger, const placing *placed,
                       const buckets *by_key) {
    node_support *own = &self->nodes[node];
    const size_t size = self->nodes[self->order->nodes[node].child[larger]].size;
    size_t term = 0;
    for (uint32_t i = 0; i < size; i++) {
        const uint32_t key = placed[larger].key[i];
        for (uint32_t at = by_key->start[key]; at < by_key->start[key + 1]; at++, term++) {
            const uint32_t j = by_key->item[at],
                           offset = placed[larger].offset[i] + placed[!larger].offset[j];
            if (!self->number[offset]) {
                own->offsets[own->size++] = offset;
                self->number[offset] = (uint32_t)own->size;
            }
            own->out[term] = self->number[offset] - 1;
            own->of_child[larger][term] = i;
            own->of_child[!larger][term] = j;
        }
    }
    for (size_t entry = 0; entry < own->size; entry++)
        self->number[own->offsets[entry]] = 0;
}

/* Pairs the entries of the children that agree on the axes that they share. */
static bool join(finder *self, uint32_t node, pool *scratch) {
    const tree *order = self->order;
    const uint32_t *child = order->nodes[node].child, *states = order->shape->states;
    const unsigned larger = self->nodes[child[1]].size > self->nodes[child[0]].size;
    node_support *own = &self->nodes[node];
    layout a, b, out, shared;
    tree_layout(order, child[0], &a);
    tree_layout(order, child[1], &b);
    tree_layout(order, node, &out);
    const axis_list common = axes_common(&a.axes, &b.axes);
    layout_pack(&shared, common.axis, common.count, states);
    const placing placed[] = {place_child(self, child[0], &shared, &out, true, scratch),
                              place_child(self, child[1], &shared, &out, false, scratch)};
    buckets by_key;
    if (scratch->refused ||
        !buckets_fill(&by_key, scratch, placed[!larger].key, NULL, self->nodes[child[!larger]].size,
                      (size_t)axes_entries(&common, states)))
        return false;
    for (size_t i = 0; i < self->nodes[child[larger]].size; i++)
        own->terms += bucket_size(&by_key, placed[larger].key[i]);
    if (own->terms > self->terms_left)
        return false;
    self->terms_left -= own->terms;
    own->offsets =
        pool_array(self->owner, uint32_t, size_min(own->terms, (size_t)order->nodes[node].entries));
    own->out = pool_array(self->owner, uint32_t, own->terms);
    own->of_child[0] = pool_array(self->owner, uint32_t, own->terms);
    own->of_child[1] = pool_array(self->owner, uint32_t, own->terms);
    if (!self->owner->refused)
        list_terms(self, node, larger, placed, &by_key);
    return !self->owner->refused;
}

/* Drops the entries of a node that none of its parent's terms reads, and the terms that add to
 * them. `read` is those terms' list, which gets the new numbers. */
static void keep_what_is_read(const finder *self, uint32_t node, uint32_t *read, size_t count) {
    node_support *own = &self->nodes[node];
    uint32_t *number = self->number, kept = 0;
    size_t terms = 0;
    for (size_t term = 0; term < count; term++)
        number[read[term]] = 1;
    for (size_t entry = 0; entry < own->size; entry++)
        if (number[entry]) {
            own->offsets[kept] = own->offsets[entry];
            number[entry] = ++kept;
        }
    for (size_t term = 0; term < count; term++)
        read[term] = number[read[term]] - 1;
    for (size_t term = 0; term < own->terms; term++)
        if (number[own->out[term]]) {
            own->out[terms] = number[own->out[term]] - 1;
            own->of_child[0][terms] = own->of_child[0][term];
            own->of_child[1][terms++] = own->of_child[1][term];
        }
    memset(number, 0, own->size * sizeof *number);
    own->size = kept;
    own->terms = terms;
}

bool support_find(node_support *nodes, pool *owner, const tree *order, size_t most_terms,
                  bool *fits, monitor *watch, settle_error *error) {
    finder self = {nodes, owner, order, most_terms,
                   pool_array(owner, uint32_t, (size_t)tree_largest(order))};
    bool ok = *fits = pool_ok(owner, error);
    for (uint32_t node = order->shape->leaves; *fits && node < order->count; node++) {
        pool scratch = {0};
        *fits = join(&self, node, &scratch) && monitor_work_on(watch);
        ok = pool_ok(&scratch, error) && pool_ok(owner, error);
        pool_free(&scratch);
    }
    for (uint32_t node = order->count; *fits && node-- > order->shape->leaves;)
        for (unsigned side = 0; side < 2; side++)
            keep_what_is_read(&self, order->nodes[node].child[side], nodes[node].of_child[side],
                              nodes[node].terms);
    return ok;
}
