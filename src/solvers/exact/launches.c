#include "solvers/exact/launches.h"

#include "base/arena.h"
#include "base/numbers.h"

#include <math.h>

enum {
    COLUMNS = 32,     /* that share one reading of `a` */
    SHARERS = 32,     /* rows that share one reading of `b` */
    FEW_TERMS = 128,  /* a longer sum is split, if the partial sums take little room */
    CACHED = 1 << 14, /* entries of a tensor that stays in cache, in whatever order it is read */
};

typedef struct {
    launch_list *out;
    const schedule *steps;
    pool scratch;
    lane_rules rules;
    size_t words; /* in an entry */
    arena stores[STORE_COUNT];
    device_tensor **current; /* by tensor; NULL if it is not on the device */
    axis_list **step_lanes;  /* by node: those of its step on the way up */
    uint32_t *sibling;       /* by node */
    walk rows;
    device_tensor spare; /* stands in when memory has run out */
} planner;

static device_tensor *place(planner *self, laned_layout shape, store where) {
    device_tensor *out = pool_array(&self->out->memory, device_tensor, 1);
    const size_t plane = round_up((size_t)shape.size, self->rules.grain),
                 at = arena_take(&self->stores[where], self->words * plane);
    out = out ? out : &self->spare;
    *out = (device_tensor){shape, where, {(uint32_t)at, (uint32_t)plane, self->out->scales++}};
    return out;
}

static void release(planner *self, device_tensor *tensor) {
    if (tensor->where != WORKING || tensor == &self->spare)
        return;
    arena_give_back(&self->stores[WORKING], tensor->place.at, self->words * tensor->place.plane);
    pool_release(&self->out->memory, tensor);
}

static void record(planner *self, uint32_t tensor, device_tensor *at, double parts) {
    const bool shared = at->where != WORKING || node_of(tensor) == tree_root(self->steps->order);
    self->current[tensor] = at;
    self->out->tensors[tensor] = (tensor_plan){shared ? at : NULL, at->place.scale, parts};
}

/* A tensor of the host's is sent when a step first needs it. */
static device_tensor *input(planner *self, uint32_t tensor) {
    if (!self->current[tensor]) {
        laned_layout packed = {.size = self->steps->order->nodes[node_of(tensor)].entries};
        tree_layout(self->steps->order, node_of(tensor), &packed.form);
        record(self, tensor, place(self, packed, SENT), 1);
    }
    return self->current[tensor];
}

static offset_list add_offsets(planner *self, const offsets *list, size_t count) {
    launch_list *out = self->out;
    if (!list || !pool_grow(&out->memory, out->table, out->table_size + count))
        return (offset_list){0, 0};
    memcpy(out->table + out->table_size, list, count * sizeof *list);
    out->table_size += count;
    return (offset_list){(uint32_t)(out->table_size - count), (uint32_t)count};
}

/* The list lasts until the next, or until rows are laid. */
static offsets *list_in_scratch(planner *self, const axis_list *axes, layout_trio tensors) {
    const size_t count = (size_t)axes_entries(axes, self->rules.states);
    if (!pool_grow(&self->scratch, self->rows.low, count))
        return NULL;
    offsets_list(axes, self->rules.states, tensors, self->rows.low);
    return self->rows.low;
}

static offset_list add_list(planner *self, const axis_list *axes, layout_trio tensors) {
    return add_offsets(self, list_in_scratch(self, axes, tensors),
                       (size_t)axes_entries(axes, self->rules.states));
}

/* The offsets of lanes in `from`. Padding gets the offset 0. */
static offset_list add_gather(planner *self, const axis_list *lanes, size_t padded,
                              const layout *from) {
    const size_t live = (size_t)axes_entries(lanes, self->rules.states);
    const offsets *list = list_in_scratch(self, lanes, (layout_trio){from, NULL, NULL});
    launch_list *out = self->out;
    const size_t first = out->lane_table_size;
    if (list && pool_grow(&out->memory, out->lane_table, first + padded))
        for (size_t i = 0; i < padded; i++)
            out->lane_table[out->lane_table_size++] = i < live ? list[i].a : 0;
    return (offset_list){(uint32_t)first, (uint32_t)live};
}

/* `job` comes with what is particular to its kernel. */
static void add_launch(planner *self, exact_job job, const device_tensor *a, const device_tensor *b,
                       const device_tensor *result, const axis_list *rows, const axis_list *terms) {
    launch_list *out = self->out;
    const device_tensor *second = b ? b : a;
    const layout_trio tensors = {&a->shape.form, &second->shape.form, &result->shape.form};
    job.a = a->place;
    job.b = second->place;
    job.out = result->place;
    job.lanes = result->shape.lanes;
    job.terms = add_list(self, terms, tensors);
    if (!walk_lay(&self->rows, &self->scratch, rows, self->rules.states, tensors))
        return;
    job.high = add_offsets(self, self->rows.high, self->rows.highs);
    job.low = add_offsets(self, self->rows.low, self->rows.lows);
    if (pool_grow(&out->memory, out->launches, out->launch_count + 1))
        out->launches[out->launch_count++] =
            (launch_plan){job, a->where, second->where, result->where, !b};
}

/* A copy with these lanes, summed over `terms`, and spread along lanes that it lacked. */
static device_tensor *rearrange(planner *self, const device_tensor *from, const axis_list *lanes,
                                const axis_list *terms, store where) {
    const axis_list left = axes_without(&from->shape.form.axes, terms),
                    rows = axes_without(&left, lanes);
    device_tensor *out = place(self, lanes_lay_out(&self->rules, lanes, &rows), where);
    add_launch(
        self, (exact_job){.gathered = add_gather(self, lanes, out->shape.lanes, &from->shape.form)},
        from, NULL, out, &rows, terms);
    return out;
}

/* A tensor with these lanes. One that only changes its order stays so; one that has to be spread
 * out is a copy, for the caller to release. */
static device_tensor *with_lanes(planner *self, uint32_t tensor, const axis_list *lanes) {
    device_tensor *from = self->current[tensor];
    if (lanes_are(&from->shape, lanes))
        return from;
    device_tensor *out = rearrange(self, from, lanes, &(axis_list){0}, WORKING);
    if (from->where == WORKING && out->shape.form.axes.count == from->shape.form.axes.count) {
        release(self, from);
        self->current[tensor] = out;
    }
    return out;
}

/* The first of `summed`, for one launch to sum: `enough` terms, or as near as a launch allows. */
static axis_list terms_among(const planner *self, const axis_list *summed, double enough) {
    axis_list terms = axes_leading(summed, self->rules.states, enough);
    while (terms.count > 1 && axes_entries(&terms, self->rules.states) > MOST_TERMS)
        terms.count--;
    return terms;
}

/* Sums away the axes that are not among `kept`, the lanes last. */
static device_tensor *finish_sum(planner *self, device_tensor *partial, const axis_list *kept,
                                 store where) {
    while (partial->shape.form.axes.count > kept->count) {
        const axis_list *all = &partial->shape.form.axes, own = lanes_of(&partial->shape),
                        extra = axes_without(all, kept), outer = axes_without(&extra, &own),
                        summed = axes_joined(&outer, &extra),
                        terms = terms_among(self, &summed, FEW_TERMS),
                        left = axes_without(all, &terms),
                        lanes =
                            axes_common(&own, &terms).count ? lanes_from(&self->rules, &left) : own;
        device_tensor *next =
            rearrange(self, partial, &lanes, &terms, terms.count == extra.count ? where : WORKING);
        release(self, partial);
        partial = next;
    }
    return partial;
}

/* Parts the result's other axes into columns and rows, and orders the rows for the caches: in
 * blocks that share their parts of a large `b`, and then of `a`. */
static axis_list order_rows(const planner *self, const device_tensor *a, const device_tensor *b,
                            const axis_list *axes, double terms, axis_list *columns) {
    const uint32_t *states = self->rules.states;
    const axis_list lanes = lanes_of(&a->shape),
                    of_a_only = axes_without(axes, &b->shape.form.axes),
                    of_b_only = axes_without(axes, &a->shape.form.axes),
                    block = axes_leading(&of_b_only, states, COLUMNS);
    /* Long columns of whole vectors stay in the first cache only a tile at a time. */
    const bool bulky = lanes_are(&b->shape, &lanes) && terms * COLUMNS * a->shape.lanes >= CACHED;
    *columns = bulky ? axes_leading(&block, states, TILE_COLUMNS) : block;
    const axis_list sharing = axes_leading(&of_a_only, states,
                                           bulky || b->shape.size > CACHED ? SHARERS : 1),
                    inner = axes_joined(&sharing, &block), all = axes_joined(&inner, axes);
    return axes_without(&all, columns);
}

/* `a` has the lanes. The result has the axes of `kept`, and those of any part of the sum that is
 * left for later: `parts` entries for each. */
static device_tensor *multiply(planner *self, const device_tensor *a, const device_tensor *b,
                               const axis_list *kept, store where, double *parts) {
    const uint32_t *states = self->rules.states;
    const axis_list *of_a = &a->shape.form.axes, *of_b = &b->shape.form.axes,
                    lanes = lanes_of(&a->shape), inputs = axes_joined(of_a, of_b),
                    involved = axes_joined(&inputs, kept),
                    all = axes_by_life(&self->rules, &involved),
                    eliminated = axes_without(&all, kept),
                    summed = axes_without(&eliminated, &lanes);
    const double room = fmax(a->shape.size, b->shape.size) / 4;
    const axis_list terms =
        terms_among(self, &summed, fmax(FEW_TERMS, axes_entries(&all, states) / room));
    const axis_list left = axes_without(&all, &terms), unlaned = axes_without(&left, &lanes);
    axis_list columns;
    const axis_list rows = order_rows(self, a, b, &unlaned, axes_entries(&terms, states), &columns);

    device_tensor *out = place(self, lanes_lay_out(&self->rules, &lanes, &left),
                               left.count == kept->count ? where : WORKING);
    const exact_job job = {
        .columns = add_list(self, &columns, (layout_trio){NULL, &b->shape.form, &out->shape.form}),
        .a_has_lanes = true,
        .b_has_lanes = lanes_are(&b->shape, &lanes),
        .headroom = (int)ceil(log2(axes_entries(&eliminated, states)))};
    add_launch(self, job, a, b, out, &rows, &terms);
    *parts = axes_entries(&eliminated, states) / axes_entries(&terms, states);
    return out;
}

static bool touches(const device_tensor *tensor, const axis_list *lanes) {
    return axes_common(lanes, &tensor->shape.form.axes).count > 0;
}

/* Which of a step's inputs is read once for many columns of the other. It must have the lanes. */
static bool second_leads(const device_tensor *a, const device_tensor *b, const axis_list *lanes) {
    if (touches(a, lanes) != touches(b, lanes))
        return touches(b, lanes);
    const bool b_larger = b->shape.size > a->shape.size;
    const device_tensor *smaller = b_larger ? a : b, *larger = b_larger ? b : a;
    const axis_list own = axes_without(&smaller->shape.form.axes, &larger->shape.form.axes);
    return axes_without(&own, lanes).count > 0 ? b_larger : !b_larger;
}

static void release_inputs(planner *self, const step *done) {
    if (done->frees_a)
        release(self, self->current[done->a]);
    if (done->frees_b)
        release(self, self->current[done->b]);
}

/* The three products of a node go best with the same lanes. A value will next meet its sibling, and
 * an environment the values of the node's children. */
static lane_requests requests_for(const planner *self, const step *product) {
    const uint32_t node = node_of(product->out);
    const double entries = self->steps->order->nodes[node].entries;
    const device_tensor *sibling = self->current[value_of(self->sibling[node])];
    lane_requests requests = {0};
    if (self->step_lanes[product->node])
        requests.favoured = *self->step_lanes[product->node];
    if (self->step_lanes[node]) {
        requests.next = *self->step_lanes[node];
        requests.stake = entries;
    } else if (product->out == value_of(node) && sibling) {
        requests.next = lanes_of(&sibling->shape);
        requests.stake = fmin(entries, sibling->shape.size);
    }
    return requests;
}

static void plan_product(planner *self, const step *product) {
    const device_tensor *first = input(self, product->a), *second = input(self, product->b);
    axis_list **favoured = &self->step_lanes[product->node];
    layout kept;
    tree_layout(self->steps->order, node_of(product->out), &kept);
    const lane_requests requests = requests_for(self, product);
    const axis_list lanes =
        lanes_choose(&self->rules, &first->shape, &second->shape, &kept.axes, &requests);
    if (!*favoured)
        *favoured = pool_copy(&self->scratch, &lanes, 1, sizeof lanes);

    const bool swapped = second_leads(first, second, &lanes);
    const uint32_t leader = swapped ? product->b : product->a,
                   other = swapped ? product->a : product->b;
    device_tensor *a = with_lanes(self, leader, &lanes), *b = touches(self->current[other], &lanes)
                                                                  ? with_lanes(self, other, &lanes)
                                                                  : self->current[other];
    const store where = held_by_host(self->steps, product->out) ? FETCHED : WORKING;
    double parts = 1;
    device_tensor *partial = multiply(self, a, b, &kept.axes, where, &parts);
    if (a != self->current[leader])
        release(self, a);
    if (b != self->current[other])
        release(self, b);
    release_inputs(self, product);
    record(self, product->out, finish_sum(self, partial, &kept.axes, where), parts);
}

static void plan_choice(planner *self, const step *choice, step_plan *out) {
    const uint32_t tensors[] = {choice->a, choice->b};
    for (size_t i = 0; i < 2; i++)
        if (!held_by_host(self->steps, tensors[i]))
            out->inputs[i] =
                pool_copy(&self->out->memory, self->current[tensors[i]], 1, sizeof(device_tensor));
    release_inputs(self, choice);
}

static void find_lives_and_siblings(const schedule *steps, uint32_t *life, uint32_t *sibling) {
    memset(life, 0xFF, steps->order->shape->variables * sizeof *life);
    for (uint32_t i = 0; i < steps->upward; i++) {
        const axis_list eliminated = tree_eliminated(steps->order, steps->steps[i].node);
        for (uint32_t j = 0; j < eliminated.count; j++)
            life[eliminated.axis[j]] = i;
        sibling[node_of(steps->steps[i].a)] = node_of(steps->steps[i].b);
        sibling[node_of(steps->steps[i].b)] = node_of(steps->steps[i].a);
    }
}

static bool planner_ok(const planner *self, settle_error *error) {
    return pool_ok(&self->scratch, error) && pool_ok(&self->out->memory, error);
}

bool launches_build(launch_list *out, const schedule *steps, arithmetic kind, uint32_t grain,
                    settle_error *error) {
    const tree *order = steps->order;
    *out = (launch_list){0};
    out->steps = pool_array(&out->memory, step_plan, steps->count);
    out->tensors = pool_array(&out->memory, tensor_plan, 2 * (size_t)order->count);
    planner self = {out, steps, .words = words_in(kind)};
    uint32_t *life = pool_array(&self.scratch, uint32_t, order->shape->variables);
    self.rules = (lane_rules){order->shape->states, life, grain};
    self.current = pool_array(&self.scratch, device_tensor *, 2 * (size_t)order->count);
    self.step_lanes = pool_array(&self.scratch, axis_list *, order->count);
    self.sibling = pool_array(&self.scratch, uint32_t, order->count);
    self.stores[WORKING].owner = &self.scratch;
    if (planner_ok(&self, NULL))
        find_lives_and_siblings(steps, life, self.sibling);
    for (size_t i = 0; i < steps->count && planner_ok(&self, NULL); i++) {
        if (steps->steps[i].chooses)
            plan_choice(&self, &steps->steps[i], &out->steps[i]);
        else
            plan_product(&self, &steps->steps[i]);
        out->steps[i].end = out->launch_count;
    }
    for (store each = 0; each < STORE_COUNT; each++)
        out->words[each] = self.stores[each].peak;
    const bool ok = planner_ok(&self, error);
    pool_free(&self.scratch);
    return ok;
}

double launches_bytes(const launch_list *self) {
    return 4.0 * (double)(self->words[SENT] + self->words[WORKING] + self->words[FETCHED] +
                          self->lane_table_size) +
           (double)(self->table_size * sizeof(offsets) + self->scales * sizeof(tensor_scale));
}
