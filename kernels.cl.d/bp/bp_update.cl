/* The message update on a binary grid: message_update.cl's formula, in a quicker form.
 *
 * A message, unary or belief is one float, the ratio p0 / p1, and an edge is w = exp(2 J). From
 * the cavity c, the product of the source's unary and its other messages, the candidate is
 *
 *     (c w + 1) / (c + w)
 *
 * with no exp or log. The host sends grids whose ratios could overflow to the general engine. */
/* Interface 6 */
#include "grid_layout.cl"
#include "inertia.cl"

enum { VALUES = 1, UNARY = 0, EDGES, MODEL_PLANES = EDGES + DIRECTIONS };

/* Where a candidate is worked out. */
typedef private floatv *scratch_row;
#define DECLARE_SCRATCH(name) floatv name[SIDES]
#define VALUE(candidate, k) (candidate)[k]
#define EACH_VALUE(k) for (uint k = 0; k < VALUES; k++)
#define EACH_SIDE _Pragma("unroll")

INLINE void pack_unary(grid_layout layout, global float *model, global const float *fields,
                       place here, scratch_row work) {
    const floatv field = from_line(fields, variable_of(layout, here), inside(layout, here));
    set_own(model, MODEL_PLANES, UNARY, here, quick_exp(2 * layout.beta * field));
}
INLINE floatv edge_value(floatv coupling, grid_layout layout) {
    return quick_exp(2 * layout.beta * coupling);
}

INLINE floatv incoming(grid g, place here, uint side) {
    return own(g.messages, SIDES, side, here);
}

INLINE floatv plain_belief(grid g, place here) {
    floatv belief = own(g.model, MODEL_PLANES, UNARY, here);
#pragma unroll
    for (uint side = 0; side < SIDES; side += 2)
        belief *= incoming(g, here, side) * incoming(g, here, side + 1);
    return belief;
}

INLINE floatv cavity_beside(grid g, place here, uint side) {
    floatv cavity = beside(g.layout, g.model, MODEL_PLANES, UNARY, here, side);
#pragma unroll
    for (uint turn = 0; turn + 1 < SIDES; turn++)
        cavity *= beside(g.layout, g.messages, SIDES, turn + (turn >= facing(side)), here, side);
    return cavity;
}

INLINE void start_message(grid g, place here, uint side, bp_start start, scratch_row message) {
    const intv number = message_number(g.layout, here, side);
    const floatv lean = starting_value(start, number, 0) - starting_value(start, number, 1);
    *message = has_neighbour(g.layout, here, side) ? quick_exp(lean) : (floatv)1;
}

INLINE floatv through_edge(floatv cavity, floatv edge) {
    return (cavity * edge + 1) / (cavity + edge);
}

INLINE void propose(grid g, place here, uint side, scratch_row candidate) {
    *candidate =
        through_edge(cavity_beside(g, here, side), edge_beside(g, MODEL_PLANES, here, side));
}

/* The same, with the cavity as the source's stored belief over its message from here. */
INLINE void propose_from_beliefs(grid g, global const float *beliefs, place here, uint side,
                                 scratch_row candidate) {
    const floatv belief = beside(g.layout, beliefs, 1, 0, here, side),
                 edge = edge_beside(g, MODEL_PLANES, here, side);
    const floatv back = beside(g.layout, g.messages, SIDES, facing(side), here, side);
    *candidate = (belief * edge + back) / (belief + back * edge);
}

/* |p0 - p0'| between two ratios. */
INLINE floatv distance_between(floatv a, floatv b) {
    return fabs(a - b) / ((1 + a) * (1 + b));
}

INLINE floatv residual_of(grid g, place here, uint side, scratch_row candidate) {
    return distance_between(*candidate, incoming(g, here, side));
}

/* The larger state_move() of the two states, from their ratios. */
INLINE floatv move_between(floatv before, floatv after) {
    const floatv was = 1 / (1 + before), is = 1 / (1 + after);
    const floatv growth = larger(is * (1 + before), after * is / (before * was)) - 1;
    return larger(fabs(is - was), smaller(FAINT_STATE * growth, 1));
}

INLINE floatv belief_move(grid g, place here, uint side, scratch_row candidate) {
    const floatv belief = plain_belief(g, here);
    return move_between(belief, belief / incoming(g, here, side) * *candidate);
}

/* Builds in `proposed`, a side at a time, the belief that all the candidates would give. */
INLINE void add_candidate(grid g, place here, uint side, scratch_row candidate,
                          global float *proposed) {
    const floatv so_far =
        side ? own(proposed, 1, 0, here) : own(g.model, MODEL_PLANES, UNARY, here);
    set_own(proposed, 1, 0, here, so_far * *candidate);
}

INLINE floatv joint_move(grid g, place here, scratch_row work, global const float *proposed) {
    return move_between(plain_belief(g, here), own(proposed, 1, 0, here));
}

/* How much a message would change; and whether that moves its log by more than `threshold`. */
INLINE floatv change_of(grid g, place here, uint side, scratch_row candidate) {
    return fabs(*candidate - incoming(g, here, side));
}
INLINE maskv exceeds(grid g, place here, uint side, floatv change, float threshold) {
    return change > threshold * incoming(g, here, side);
}

INLINE floatv damped(floatv old, floatv candidate, float damping) {
    return candidate * quick_exp(damping * log_ratio(old, candidate));
}

INLINE void damp(grid g, place here, uint side, scratch_row candidate, float damping) {
    *candidate = damped(incoming(g, here, side), *candidate, damping);
}

INLINE void renew_belief(grid g, global float *beliefs, place here, scratch_row work, maskv which) {
    set_own(beliefs, 1, 0, here, which ? plain_belief(g, here) : own(beliefs, 1, 0, here));
}

/* A float's bits grow as its log does: exactly so at powers of two, and along straight lines in
 * between. These rough logs serve `auto`, since any mean of a belief and its anchor leaves the
 * fixed points as they are. */
#define LOG_OF_BIT (M_LN2_F * 0x1p-23f)
INLINE floatv bits_above(floatv a, floatv b) {
    return to_floatv(as_intv(a) - as_intv(b));
}
INLINE floatv add_bits(floatv a, floatv bits) {
    return as_floatv(as_intv(a) + to_intv(bits));
}

INLINE floatv signature_of(global const float *beliefs, place here) {
    return LOG_OF_BIT * bits_above(own(beliefs, 1, 0, here), 1);
}

/* Puts anchors where the beliefs are. */
INLINE void set_anchor(global const float *beliefs, global float *anchors, place here,
                       maskv which) {
    set_own(anchors, 1, 0, here, which ? own(beliefs, 1, 0, here) : own(anchors, 1, 0, here));
}

/* The visit of inertia.cl, in the lanes where a message has `changed` or the belief still lags
 * behind the messages; those lanes are returned. `stride` is how far the signature moves. */
INLINE maskv move_belief(grid g, global float *beliefs, global float *anchors, place here,
                         scratch_row work, maskv changed, inertia_terms held, float threshold,
                         floatv *stride) {
    const floatv plain = plain_belief(g, here), old = own(beliefs, 1, 0, here);
    if (!held.is_rough) {
        const floatv lag = held.pull * log_ratio(old, plain);
        const maskv moved = changed | (fabs(lag) > threshold);
        set_own(beliefs, 1, 0, here, moved ? plain * quick_exp(lag) : old);
        *stride = 0;
        return moved;
    }
    const bool slow = some(held.anchored);
    const floatv anchor = slow ? (held.anchored ? own(anchors, 1, 0, here) : old) : old,
                 lag = held.pull * bits_above(anchor, plain), next = add_bits(plain, lag);
    const maskv moved = changed | (fabs(lag) > threshold / LOG_OF_BIT);
    const floatv belief = moved ? next : old;
    *stride = LOG_OF_BIT * fabs(bits_above(belief, old));
    set_own(beliefs, 1, 0, here, belief);
    if (slow)
        set_own(anchors, 1, 0, here,
                moved ? add_bits(next, (1 - held.rate) * bits_above(anchor, next)) : anchor);
    return moved;
}

INLINE floatv log_value(floatv message, uint state) {
    return state == 0 ? quick_log(message) : (floatv)0;
}

INLINE void write_marginals(grid g, place here, scratch_row work, global float *marginals) {
    const floatv belief = plain_belief(g, here);
    pairs_to_line(g.layout, marginals, here, belief / (1 + belief), 1 / (1 + belief));
}

/* This site's part of the Bethe ln Z (its own term, and its forward edges), and of the mean log
 * weight at beta = 1. */
INLINE floatv bethe_terms(grid g, place here, scratch_row work, global const float *fields,
                          global const float *edges, floatv *log_weight) {
    const floatv field = from_line(fields, variable_of(g.layout, here), inside(g.layout, here));
    const floatv belief = plain_belief(g, here),
                 log_site = quick_log(1 + belief) - g.layout.beta * field;
    floatv log_z = log_site;
    *log_weight = field * (belief - 1) / (belief + 1);
#pragma unroll
    for (uint side = 0; side < SIDES; side++) {
        const maskv present = has_neighbour(g.layout, here, side);
        /* Each end of an edge takes back the normaliser of its site, as seen through its cavity. */
        const floatv cavity = belief / incoming(g, here, side);
        log_z += present ? log_ratio(1 + cavity, 1 + belief) : (floatv)0;
        if (!is_forward(side))
            continue;
        const floatv other = cavity_beside(g, here, side),
                     coupling = given_edge(g.layout, edges, here, side);
        const floatv a1 = 1 / (1 + cavity), b1 = 1 / (1 + other), a0 = cavity * a1, b0 = other * b1;
        const floatv equal = (a0 * b0 + a1 * b1) * edge_beside(g, MODEL_PLANES, here, side),
                     unequal = a0 * b1 + a1 * b0;
        log_z += present ? quick_log(equal + unequal) - g.layout.beta * coupling : (floatv)0;
        *log_weight += coupling * (equal - unequal) / (equal + unequal);
    }
    return log_z;
}
