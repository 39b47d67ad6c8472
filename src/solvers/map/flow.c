#include "solvers/map/flow.h"

#include "base/numbers.h"
#include "solve/parallel.h"

#include <math.h>

enum { MOST_RANGES = 16, LEAST_RANGE = 1 << 14 };

/* In place of a node or an arc. */
static const uint32_t NONE = UINT32_MAX, ROOT = UINT32_MAX - 1, LAST = UINT32_MAX - 2;

bool flow_init(flow_network *net, pool *owner, uint32_t nodes, const uint32_t *ends, uint32_t edges,
               settle_error *error) {
    *net = (flow_network){nodes,
                          pool_array(owner, flow_node, nodes),
                          pool_array(owner, uint32_t, (size_t)nodes + 2),
                          pool_array(owner, flow_arc, 2 * (size_t)edges),
                          pool_array(owner, uint32_t, edges),
                          0,
                          0};
    if (!pool_ok(owner, error))
        return false;
    uint32_t *next_arc = net->first_arc + 1; /* each moves on to where the next node's start */
    for (size_t i = 0; i < 2 * (size_t)edges; i++)
        next_arc[ends[i] + 1]++;
    for (uint32_t node = 0; node < nodes; node++)
        next_arc[node + 1] += next_arc[node];
    for (size_t edge = 0; edge < edges; edge++) {
        const uint32_t u = ends[2 * edge], v = ends[2 * edge + 1], out = next_arc[u]++,
                       back = next_arc[v]++;
        net->arcs[net->arc_of[edge] = out] = (flow_arc){0, v, back};
        net->arcs[back] = (flow_arc){0, u, out};
        net->reach = (uint32_t)size_max(net->reach, u < v ? v - u : u - v);
    }
    return true;
}

typedef struct {
    uint32_t first, last;
} queue;

/* The search among some nodes, which leaves alone the arcs that lead out of them. */
typedef struct {
    flow_node *nodes;
    flow_arc *arcs;
    const uint32_t *first_arc;
    uint32_t low, count;
    queue active, orphans;
    uint32_t clock;
    uint64_t steps;
} range;

static bool is_inside(const range *self, uint32_t node) {
    return node - self->low < self->count;
}

static void activate(range *self, uint32_t node) {
    if (self->nodes[node].next != NONE)
        return;
    self->nodes[node].next = LAST;
    *(self->active.first == LAST ? &self->active.first : &self->nodes[self->active.last].next) =
        node;
    self->active.last = node;
}

static void orphan(range *self, uint32_t node) {
    self->nodes[node].parent = NONE;
    self->nodes[node].orphan = LAST;
    *(self->orphans.first == LAST ? &self->orphans.first
                                  : &self->nodes[self->orphans.last].orphan) = node;
    self->orphans.last = node;
}

/* Flow runs away from the roots of one tree, and toward those of the other. This is the arc that it
 * would take between a node and a child at the head of `down`. */
static flow_arc *arc_of_flow(const range *self, uint32_t tree, uint32_t down) {
    return &self->arcs[tree == STAYS ? down : self->arcs[down].reverse];
}

/* Adopts the free neighbours. Returns an arc from the first tree to the second, or NONE. */
static uint32_t grow(range *self, uint32_t node) {
    const flow_node own = self->nodes[node];
    for (uint32_t arc = self->first_arc[node]; arc < self->first_arc[node + 1]; arc++) {
        const flow_arc link = self->arcs[arc];
        flow_node *other = &self->nodes[link.head];
        self->steps++;
        if (!is_inside(self, link.head) || arc_of_flow(self, own.tree, arc)->capacity <= 0)
            continue;
        if (other->tree != FREE && other->tree != own.tree)
            return own.tree == STAYS ? arc : link.reverse;
        if (other->tree == FREE)
            activate(self, link.head);
        else if (other->stamp > own.stamp || other->depth <= own.depth + 1)
            continue; /* it is no nearer its root this way */
        other->tree = own.tree;
        other->parent = link.reverse;
        other->stamp = own.stamp;
        other->depth = own.depth + 1;
    }
    return NONE;
}

static double narrowest(range *self, uint32_t node, double flow) {
    const uint32_t tree = self->nodes[node].tree;
    for (uint32_t up; (up = self->nodes[node].parent) != ROOT; node = self->arcs[up].head) {
        const double room = self->arcs[tree == STAYS ? self->arcs[up].reverse : up].capacity;
        flow = room < flow ? room : flow;
        self->steps += 2;
    }
    const double room = fabs(self->nodes[node].cost);
    return room < flow ? room : flow;
}

static bool saturates(range *self, uint32_t arc, double flow) {
    self->arcs[self->arcs[arc].reverse].capacity += flow;
    return (self->arcs[arc].capacity -= flow) <= 0;
}

static void push_to_root(range *self, uint32_t node, double flow) {
    const uint32_t tree = self->nodes[node].tree;
    for (uint32_t up; (up = self->nodes[node].parent) != ROOT; node = self->arcs[up].head)
        if (saturates(self, tree == STAYS ? self->arcs[up].reverse : up, flow))
            orphan(self, node);
    if ((self->nodes[node].cost += tree == STAYS ? -flow : flow) == 0)
        orphan(self, node);
}

static void augment(range *self, uint32_t bridge) {
    const uint32_t to = self->arcs[bridge].head, from = self->arcs[self->arcs[bridge].reverse].head;
    const double flow = narrowest(self, to, narrowest(self, from, self->arcs[bridge].capacity));
    saturates(self, bridge, flow);
    push_to_root(self, from, flow);
    push_to_root(self, to, flow);
}

/* NONE if its way up ends at an orphan. The nodes on the way are stamped, for the next to ask. */
static uint32_t depth_of(range *self, uint32_t start) {
    flow_node *nodes = self->nodes;
    uint32_t depth = 0, node = start;
    for (; nodes[node].stamp != self->clock && nodes[node].parent != ROOT; depth++, self->steps++) {
        if (nodes[node].parent == NONE)
            return NONE;
        node = self->arcs[nodes[node].parent].head;
    }
    const uint32_t top = node;
    depth += nodes[top].parent == ROOT ? 0 : nodes[top].depth;
    node = start;
    for (uint32_t left = depth; node != top; node = self->arcs[nodes[node].parent].head) {
        nodes[node].stamp = self->clock;
        nodes[node].depth = left--;
    }
    nodes[top].stamp = self->clock;
    return depth;
}

/* Its children are orphans in turn, and the neighbours that could take it back may grow again. */
static void release(range *self, uint32_t node) {
    const uint32_t tree = self->nodes[node].tree;
    self->nodes[node].tree = FREE;
    for (uint32_t arc = self->first_arc[node]; arc < self->first_arc[node + 1]; arc++) {
        const flow_arc link = self->arcs[arc];
        if (!is_inside(self, link.head) || self->nodes[link.head].tree != tree)
            continue;
        if (arc_of_flow(self, tree, link.reverse)->capacity > 0)
            activate(self, link.head);
        if (self->nodes[link.head].parent == link.reverse)
            orphan(self, link.head);
    }
}

static void adopt(range *self, uint32_t node) {
    flow_node *own = &self->nodes[node];
    uint32_t nearest = NONE, parent = NONE;
    for (uint32_t arc = self->first_arc[node]; arc < self->first_arc[node + 1]; arc++) {
        const flow_arc link = self->arcs[arc];
        self->steps++;
        if (!is_inside(self, link.head) || self->nodes[link.head].tree != own->tree ||
            self->arcs[own->tree == STAYS ? link.reverse : arc].capacity <= 0)
            continue;
        const uint32_t depth = depth_of(self, link.head);
        parent = depth < nearest ? arc : parent;
        nearest = depth < nearest ? depth : nearest;
    }
    own->parent = parent;
    if (parent == NONE) {
        release(self, node);
        return;
    }
    own->stamp = self->clock;
    own->depth = nearest + 1;
}

/* A node stays at the head of the queue for as long as it finds paths. */
static void saturate(range *self, task_group *workers) {
    for (uint32_t turn = 1; self->active.first != LAST && (turn % 4096 || parallel_go_on(workers));
         turn++) {
        const uint32_t node = self->active.first,
                       bridge = self->nodes[node].tree == FREE ? NONE : grow(self, node);
        if (bridge == NONE) {
            self->active.first = self->nodes[node].next;
            self->nodes[node].next = NONE;
            continue;
        }
        self->clock++;
        augment(self, bridge);
        for (uint32_t lost; (lost = self->orphans.first) != LAST;) {
            self->orphans.first = self->nodes[lost].orphan;
            adopt(self, lost);
        }
    }
}

/* Much of the flow only goes next door, and needs no trees. */
static void push_next_door(range *self, uint32_t node) {
    double *own = &self->nodes[node].cost;
    for (uint32_t arc = self->first_arc[node]; *own > 0 && arc < self->first_arc[node + 1]; arc++) {
        const flow_arc link = self->arcs[arc];
        if (!is_inside(self, link.head) || self->nodes[link.head].cost >= 0)
            continue;
        double *other = &self->nodes[link.head].cost, flow = *own < -*other ? *own : -*other;
        flow = link.capacity < flow ? link.capacity : flow;
        saturates(self, arc, flow);
        *own -= flow;
        *other += flow;
    }
}

static void start_trees(range *self) {
    const uint32_t end = self->low + self->count;
    for (uint32_t node = self->low; node < end; node++)
        push_next_door(self, node);
    for (uint32_t node = self->low; node < end; node++) {
        const double cost = self->nodes[node].cost;
        self->nodes[node] = (flow_node){cost, cost == 0 ? NONE : ROOT, NONE,
                                        .tree = cost > 0   ? STAYS
                                                : cost < 0 ? MOVES
                                                           : FREE};
        if (cost != 0)
            activate(self, node);
    }
    self->steps += 2 * (uint64_t)self->count;
}

typedef struct {
    flow_network *net;
    size_t ranges, joined; /* in all, and in each task */
    uint32_t clocks[MOST_RANGES];
    uint64_t steps[MOST_RANGES];
} stage;

static uint32_t range_start(const stage *all, size_t index) {
    return (uint32_t)(all->net->count * index / all->ranges);
}

/* Where two ranges are joined, both keep their trees, and the nodes along the seam may grow. */
static void solve_range(void *context, size_t task, task_group *workers) {
    stage *all = context;
    const flow_network *net = all->net;
    const size_t first = task * all->joined, second = first + all->joined / 2;
    const uint32_t low = range_start(all, first), end = range_start(all, first + all->joined),
                   seam = range_start(all, second);
    range self = {net->nodes,
                  net->arcs,
                  net->first_arc,
                  low,
                  end - low,
                  {LAST, LAST},
                  {LAST, LAST},
                  (uint32_t)size_max(all->clocks[first], all->clocks[second]) + 1,
                  0};
    if (all->joined == 1)
        start_trees(&self);
    else
        for (uint32_t node = seam - (uint32_t)size_min(net->reach, seam - low);
             node < size_min((size_t)seam + net->reach, end); node++)
            activate(&self, node);
    saturate(&self, workers);
    all->clocks[first] = self.clock;
    all->steps[first] += self.steps;
}

double flow_solve(flow_network *net, monitor *watch) {
    stage all = {net, .ranges = 1};
    while (all.ranges < MOST_RANGES &&
           net->count / all.ranges / 2 >= size_max(LEAST_RANGE, 4 * (size_t)net->reach))
        all.ranges *= 2;
    for (all.joined = 1; all.joined <= all.ranges && (all.joined == 1 || !watch->halted);
         all.joined *= 2)
        parallel_run(all.ranges / all.joined, solve_range, &all, watch);
    double least = 0;
    for (uint32_t node = 0; node < net->count; node++)
        least += net->nodes[node].cost < 0 ? net->nodes[node].cost : 0;
    for (size_t i = 0; i < all.ranges; i++)
        net->steps += (double)all.steps[i];
    return least;
}
