#include "solvers/exact/pooling.h"

#include "base/numbers.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const bool *unshared_variables(ranks *all, const tree *order, pool *owner) {
    const size_t variables = order->shape->variables;
    bool *unshared = pool_array(owner, bool, variables);
    for (size_t v = 0; unshared && v < variables; v++)
        unshared[v] = !order->sliced[v];
    if (unshared)
        ranks_overlay(all, unshared, variables * sizeof *unshared);
    return unshared;
}

bool slice_is_own(const ranks *all, const tree *order, const bool *unshared, const int32_t *held) {
    uint64_t turn = 0;
    for (size_t v = 0; all && v < order->shape->variables; v++)
        if (!unshared[v])
            turn = (turn * order->shape->states[v] + (uint64_t)held[v]) % all->count;
    return turn == ranks_own(all);
}

static void add_weighted(ranks *all, double *values, size_t count, double share) {
    for (size_t i = 0; values && i < count; i++)
        values[i] *= share;
    if (values)
        ranks_combine(all, values, count, 0);
}

/* With Gumbel's noise on it, a rank's bid is the highest with its share of Z as the chance. */
static double bid_for(const findings *own, findings_form form, const ranks *all, size_t row) {
    const double u = form.draws ? philox_uniform(~own->seed, all->own, row) + 0x1p-54 : 1 / M_E;
    return own->log_z - log(-log(fmin(u, 1 - 0x1p-53)));
}

/* Each assignment comes from the highest bidder; of several, the first. */
static void pool_states(findings *own, findings_form form, ranks *all, double *best) {
    const size_t rows = own->assignments, variables = form.shape->variables;
    for (size_t row = 0; row < rows; row++)
        best[row] = bid_for(own, form, all, row);
    ranks_combine(all, best, 0, rows);
    for (size_t row = 0; row < rows; row++)
        best[row] = best[row] == bid_for(own, form, all, row) ? -(double)all->own : -INFINITY;
    ranks_combine(all, best, 0, rows);
    for (size_t row = 0; row < rows; row++)
        if (best[row] != -(double)all->own)
            memset(own->states + row * variables, 0, variables * sizeof *own->states);
    ranks_overlay(all, own->states, rows * variables * sizeof *own->states);
}

/* The order of the root's axes depends on the plan, so all ranks first sort them. */
static void sort_root(findings *own, findings_form form, const double *unsorted) {
    const layout before = own->root;
    const uint32_t *states = form.shape->states;
    axis_list axes = before.axes;
    qsort(axes.axis, axes.count, sizeof *axes.axis, compare_counts);
    layout_pack(&own->root, axes.axis, axes.count, states);
    for (size_t cell = 0; cell < form.root_entries; cell++) {
        size_t from = 0;
        for (const uint32_t *v = axes.axis; v < axes.axis + axes.count; v++)
            from += cell / layout_stride(&own->root, *v) % states[*v] * layout_stride(&before, *v);
        own->of_root[cell] = unsorted[from];
    }
}

bool findings_pool(findings *own, findings_form form, ranks *all, settle_error *error) {
    const double top = ranks_max(all, own->log_z);
    if (!all || isinf(top))
        return true;
    pool scratch = {0};
    double *best = pool_array(&scratch, double, own->assignments);
    const double *unsorted =
        pool_copy(&scratch, own->of_root, own->of_root ? form.root_entries : 0, sizeof(double));
    const bool ok = pool_ok(&scratch, error);
    if (ok && own->of_root)
        sort_root(own, form, unsorted);
    if (ok)
        pool_states(own, form, all, best);
    pool_free(&scratch);
    if (!ok)
        return false;
    const double weight = exp(own->log_z - top), total = ranks_sum(all, weight);
    add_weighted(all, own->of_leaves, form.leaf_entries, weight / total);
    add_weighted(all, own->of_root, form.root_entries, weight / total);
    own->log_z = form.maximum ? top : top + log(total);
    return true;
}
