#include "solvers/exact/host_tensors.h"

#include "base/numbers.h"

#include <math.h>

static size_t entries_of(const host_tensors *self, uint32_t tensor) {
    return (size_t)self->steps->order->nodes[node_of(tensor)].entries;
}

bool host_start(host_tensors *out, const network *net, const schedule *steps,
                contraction_progress *progress, settle_error *error) {
    const size_t tensors = 2 * (size_t)steps->order->count,
                 stride = steps->back == ENVIRONMENTS ? 1 : 2;
    *out = (host_tensors){.net = net, .steps = steps, .progress = progress};
    out->logs = pool_array(&out->memory, double *, tensors);
    const size_t root_entries =
        stride == 1 ? entries_of(out, value_of(tree_root(steps->order))) : 0;
    double *room = pool_array(&out->memory, double, (size_t)steps->small_entries + root_entries);
    for (uint32_t tensor = 0; out->logs && room && tensor < tensors; tensor += (uint32_t)stride)
        if (held_by_host(steps, tensor)) {
            out->logs[tensor] = room;
            room += entries_of(out, tensor);
        }
    return pool_ok(&out->memory, error);
}

void host_view(const host_tensors *self, uint32_t tensor, tensor_view *out) {
    tree_layout(self->steps->order, node_of(tensor), &out->form);
    out->format = (number_format){LOGS, 1};
    out->data = self->logs[tensor];
}

static double shift_to_zero(double *logs, size_t count) {
    const double top = logs[largest_of(logs, count)];
    for (size_t i = 0; !isinf(top) && i < count; i++)
        logs[i] -= top;
    return top;
}

static bool make_room(host_tensors *self, uint32_t tensor) {
    if (!self->logs[tensor])
        self->logs[tensor] = pool_array(&self->memory, double, entries_of(self, tensor));
    return !self->memory.refused;
}

/* Lays `kept` over a node's axes, with the offsets of `a`, `b` and the node's own tensors. */
static bool lay_over(host_tensors *self, uint32_t node, const layout *a, const layout *b) {
    layout own;
    tree_layout(self->steps->order, node, &own);
    return walk_lay(&self->kept, &self->memory, &own.axes, self->net->shape.states,
                    (layout_trio){a, b, &own});
}

static void copy_in(host_tensors *self, uint32_t tensor, const tensor_view *from, size_t start) {
    const walk *kept = &self->kept;
    double *out = self->logs[tensor];
    if (!lay_over(self, node_of(tensor), &from->form, NULL))
        return;
    for (size_t high = 0; high < kept->highs; high++)
        for (size_t low = 0; low < kept->lows; low++)
            *out++ = view_log(from, start + kept->high[high].a + kept->low[low].a);
}

void host_take(host_tensors *self, uint32_t tensor, const tensor_view *from) {
    if (make_room(self, tensor))
        copy_in(self, tensor, from, 0);
}

/* A leaf's whole table, and where its slice starts in the network's logs. */
static size_t locate_leaf(const network *net, uint32_t leaf, const int32_t *held, layout *whole) {
    layout_pack(whole, leaf_axes(&net->shape, leaf), leaf_rank(&net->shape, leaf),
                net->shape.states);
    return net->first_entry[leaf] + layout_offset(whole, held);
}

double host_load_leaf(host_tensors *self, uint32_t leaf, const int32_t *held) {
    tensor_view whole;
    whole.format.kind = LOGS;
    whole.data = self->net->logs;
    copy_in(self, value_of(leaf), &whole, locate_leaf(self->net, leaf, held, &whole.form));
    return shift_to_zero(self->logs[value_of(leaf)], entries_of(self, value_of(leaf)));
}

void host_add_marginal(host_tensors *self, uint32_t leaf, const int32_t *held, double weight,
                       double *of_leaves) {
    const walk *kept = &self->kept;
    const size_t count = entries_of(self, value_of(leaf));
    double *marginal = self->logs[environment_of(leaf)];
    layout whole;
    of_leaves += locate_leaf(self->net, leaf, held, &whole);
    if (!lay_over(self, leaf, &whole, NULL))
        return;
    for (size_t i = 0; i < count; i++)
        marginal[i] += self->logs[value_of(leaf)][i];
    exponentiate(marginal, count);
    for (size_t high = 0; high < kept->highs; high++)
        for (size_t low = 0; low < kept->lows; low++)
            of_leaves[kept->high[high].a + kept->low[low].a] += weight * *marginal++;
}

static double largest_term(const walk *terms, const double *a, const double *b) {
    double top = -INFINITY;
    for (const offsets *high = terms->high; high < terms->high + terms->highs; high++)
        for (const offsets *low = terms->low; low < terms->low + terms->lows; low++) {
            const double term = a[high->a + low->a] + b[high->b + low->b];
            top = term > top ? term : top;
        }
    return top;
}

static double sum_of_terms(const walk *terms, const double *a, const double *b, double top) {
    double sum = 0;
    for (const offsets *high = terms->high; high < terms->high + terms->highs; high++)
        for (const offsets *low = terms->low; low < terms->low + terms->lows; low++) {
            const double term = a[high->a + low->a] + b[high->b + low->b] - top;
            sum += term == 0 ? 1 : isinf(term) ? 0 : exp(term);
        }
    return top + log(sum);
}

static bool lay_product(host_tensors *self, const step *product) {
    const tree *order = self->steps->order;
    layout a, b, out;
    tree_layout(order, node_of(product->a), &a);
    tree_layout(order, node_of(product->b), &b);
    tree_layout(order, node_of(product->out), &out);
    const axis_list all = axes_joined(&a.axes, &b.axes), eliminated = axes_without(&all, &out.axes);
    return make_room(self, product->out) && lay_over(self, node_of(product->out), &a, &b) &&
           walk_lay(&self->eliminated, &self->memory, &eliminated, order->shape->states,
                    (layout_trio){&a, &b, NULL});
}

double host_multiply(host_tensors *self, const step *product) {
    const walk *kept = &self->kept, *terms = &self->eliminated;
    if (!lay_product(self, product))
        return 0;
    const double count = (double)(terms->highs * terms->lows), row = count * (double)kept->lows;
    const bool sums = count > 1 && !self->steps->order->nodes[product->node].maximises;
    double *out = self->logs[product->out];
    self->progress->steps++;
    for (const offsets *high = kept->high; high < kept->high + kept->highs; high++) {
        for (const offsets *low = kept->low; low < kept->low + kept->lows; low++) {
            const double *a = self->logs[product->a] + high->a + low->a,
                         *b = self->logs[product->b] + high->b + low->b,
                         top = largest_term(terms, a, b);
            *out++ = sums && !isinf(top) ? sum_of_terms(terms, a, b, top) : top;
        }
        if (progress_add(self->progress, row, HOST_COST * row + STEP_COST) &&
            !progress_report(self->progress))
            return 0;
    }
    return shift_to_zero(self->logs[product->out], entries_of(self, product->out));
}

static void release(host_tensors *self, uint32_t tensor) {
    pool_release(&self->memory, self->logs[tensor]);
    self->logs[tensor] = NULL;
}

void host_finish_step(host_tensors *self, const step *done) {
    if (done->frees_a)
        release(self, done->a);
    if (done->frees_b)
        release(self, done->b);
}
