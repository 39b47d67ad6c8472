/* The message update on a K-state grid: the same functions as bp_update.cl has for two states.
 * Messages, unaries and beliefs are K logs each, and a message's largest is 0.
 * Under min-sum, or BY_RULE, these serve an Ising grid too, whose fields are then read as two
 * costs. */
/* Interface 6 */
#include "grid_layout.cl"
#include "inertia.cl"
#include "state_messages.cl"
#include "state_rule.cl"

enum { VALUES = STATES, UNARY = 0, EDGES = STATES, MODEL_PLANES = EDGES + DIRECTIONS };

/* For the short loops that take most of the time, where a CPU gains by unrolling. */
#if WIDTH > 1 && STATES > 32
#define EACH_VALUE(k) _Pragma("unroll 4") OWN_STATES(k, 1)
#else
#define EACH_VALUE EACH_STATE
#endif
#define EACH_SIDE

/* A CPU reads one site after another, since their rows would share a few sets of its cache. */
INLINE void load_costs(grid_layout layout, global const float *costs, place here, scratch_row row) {
    const intv variable = variable_of(layout, here);
    const maskv present = inside(layout, here);
#if WIDTH > 1 && !ISING
    for (uint i = 0; i < WIDTH; i++) {
        const size_t site = LANE_OF(int, present, i) ? LANE_OF(int, variable, i) : 0;
#pragma unroll 4
        for (uint k = 0; k < STATES; k++)
            LANE_OF(float, VALUE(row, k), i) = costs[site * STATES + k];
    }
    EACH_STATE(k) VALUE(row, k) = present ? VALUE(row, k) : (floatv)0;
#else
    EACH_STATE(k) VALUE(row, k) = given_cost(costs, variable, k, present);
#endif
}

/* A site's least cost is taken off, since messages would be lost beside a large one. */
INLINE void pack_unary(grid_layout layout, global float *model, global const float *costs,
                       place here, scratch_row work) {
    floatv least = INFINITY;
    load_costs(layout, costs, here, work);
    EACH_STATE(k) least = smaller(least, VALUE(work, k));
    least = team_min(work, least);
    EACH_STATE(k) {
        const floatv cost = VALUE(work, k);
        set_own(model, MODEL_PLANES, UNARY + k, here,
                cost == INFINITY ? (floatv)DEAD_STATE
                                 : larger(layout.beta * (least - cost), DEAD_STATE));
    }
}
INLINE floatv edge_value(floatv weight, grid_layout layout) {
    return layout.beta * (ISING ? 2 : 1) * weight;
}

/* The messages, from the first plane of one side. A loop over its states then steps one address. */
INLINE global const float *on_side(grid g, uint side) {
    return g.messages + (size_t)side * STATES * BP_STRIP;
}

INLINE floatv incoming(grid g, place here, uint side, uint k) {
    return own(on_side(g, side), SIDES * STATES, k, here);
}

INLINE floatv plain_belief(grid g, place here, uint k) {
    floatv belief = own(g.model, MODEL_PLANES, UNARY + k, here);
#pragma unroll
    for (uint side = 0; side < SIDES; side += 2)
        belief += incoming(g, here, side, k) + incoming(g, here, side + 1, k);
    return belief;
}

INLINE floatv cavity_of(grid g, neighbours source, uint side, uint k) {
    floatv cavity = theirs(source, g.model, MODEL_PLANES, UNARY + k);
#pragma unroll
    for (uint turn = 1; turn < SIDES; turn++) {
        const uint other = VOLUME ? (facing(side) + turn) % SIDES : facing(side) ^ turn;
        cavity += theirs(source, g.messages, SIDES * STATES, other * STATES + k);
    }
    return cavity;
}

INLINE void start_message(grid g, place here, uint side, bp_start start, scratch_row message) {
    const intv number = message_number(g.layout, here, side);
    EACH_STATE(k)
    VALUE(message, k) =
        has_neighbour(g.layout, here, side) ? starting_value(start, number, k) : (floatv)0;
    shift_to_zero(message);
}

/* Asks a CPU for one plane of the next strip along. */
INLINE void fetch_next(global const float *array, uint planes, uint plane, site_number site) {
    prefetch_line(array + place_in(site + BP_STRIP, planes) + (size_t)plane * BP_STRIP, SOON);
}

/* What a sweep will read for a later message, which a CPU asks for as it works on this one. That is
 * far enough on for memory to answer, and may be in the next strip. */
typedef struct {
    global const float *belief, *back, *old;
    global const float *own; /* the site's unary or its belief, by turns */
} later_reads;

/* Rows of many states are long enough for the hardware to fetch, and would crowd the cache. */
enum { FETCHES_AHEAD = STATES <= 64, SIDES_AHEAD = (32 + STATES - 1) / STATES };

INLINE later_reads reads_after(grid g, global const float *beliefs, place here, uint side) {
    const uint later = (side + SIDES_AHEAD) % SIDES, on = (side + SIDES_AHEAD) / SIDES * BP_STRIP,
               to_next_line = 2 * (here.index + on) < g.layout.cols ? 0 : g.layout.pitch + BP_STRIP;
    const site_number site = here.site + on + to_next_line,
                      source = site + sites_to(g.layout, here, later);
    prefetch_line(g.model + place_in(is_forward(later) ? site : source, MODEL_PLANES) +
                      (EDGES + later / 2) * BP_STRIP,
                  SOON);
    return (later_reads){beliefs + place_in(source, STATES),
                         on_side(g, facing(later)) + place_in(source, SIDES * STATES),
                         on_side(g, later) + place_in(site, SIDES * STATES),
                         later + 1 < SIDES ? g.model + place_in(site, MODEL_PLANES)
                                           : beliefs + place_in(site, STATES)};
}

INLINE void fetch_state(later_reads reads, size_t k) {
    prefetch_line(reads.belief + k * BP_STRIP, SOON);
    prefetch_line(reads.back + k * BP_STRIP, SOON);
    prefetch_line(reads.old + k * BP_STRIP, SOON);
    prefetch_line(reads.own + k * BP_STRIP, SOON);
}

/* From the source's messages, or from its stored belief. */
INLINE cavity_scan take_cavity(grid g, global const float *beliefs, bool stored, place here,
                               uint side, neighbours source, scratch_row row) {
    const later_reads later = stored ? reads_after(g, beliefs, here, side) : (later_reads){0};
    cavity_scan scan = scan_begin(edge_beside(g, MODEL_PLANES, here, side));
    EACH_VALUE(k) {
        if (stored && FETCHES_AHEAD)
            fetch_state(later, k);
        else
            prefetch_line(own_address((global float *)on_side(g, side), SIDES * STATES, k, here),
                          AT_ONCE);
        scan_state(&scan, row, k,
                   stored ? theirs(source, beliefs, STATES, k) -
                                theirs(source, on_side(g, facing(side)), SIDES * STATES, k)
                          : cavity_of(g, source, side, k));
    }
    return scan;
}

/* Returns what was taken off the candidate's logs, for ln Z. A CPU has a simpler copy of the loop
 * for sources in the same columns. */
INLINE floatv send(grid g, global const float *beliefs, bool stored, place here, uint side,
                   scratch_row candidate) {
    const neighbours source = neighbours_of(g.layout, here, side);
#if BY_RULE
    EACH_STATE(k)
    VALUE(next_row(candidate), k) =
        stored ? theirs(source, beliefs, STATES, k)
               : cavity_of(g, source, side, k) +
                     theirs(source, g.messages, SIDES * STATES, facing(side) * STATES + k);
    send_by_rule(g, here, side, source, edge_beside(g, MODEL_PLANES, here, side), candidate);
    return NAN;
#else
    const cavity_scan scan = WIDTH > 1 && !source.apart
                                 ? take_cavity(g, beliefs, stored, here, side,
                                               (neighbours){source.site, source.far}, candidate)
                                 : take_cavity(g, beliefs, stored, here, side, source, candidate);
    return pass_through(g.layout, g.table, candidate, scan, !is_forward(side));
#endif
}

INLINE floatv propose(grid g, place here, uint side, scratch_row candidate) {
    return send(g, 0, false, here, side, candidate);
}

INLINE void propose_from_beliefs(grid g, global const float *beliefs, place here, uint side,
                                 scratch_row candidate) {
    send(g, beliefs, true, here, side, candidate);
}

#if GROUP > 1 && STATES > 8
#define SEVERAL_PAIRS _Pragma("unroll 4")
#else
#define SEVERAL_PAIRS
#endif
#define EACH_OF_FOUR _Pragma("unroll") for (uint i = 0; i < 4; i++)

/* The weights of the candidate and of the old message, in state k and then in k + 1. Each step is
 * taken for all four, since one alone would keep a CPU waiting. They are good to 4e-6 with a smooth
 * error, so the difference of two is good to 2e-4 of itself. */
INLINE void weigh(grid g, place here, uint side, scratch_row candidate, uint k, floatv weight[4]) {
    const float least = -80, rounder = 0x1.8p23f; /* as in quick_exp() */
    floatv x[4], shifted[4];
    EACH_OF_FOUR x[i] =
        (STATES % 2 || SHARE % 2) && k + i / 2 == END_STATE
            ? least
            : larger(i % 2 ? incoming(g, here, side, k + i / 2) : VALUE(candidate, k + i / 2),
                     least);
    EACH_OF_FOUR shifted[i] = x[i] * M_LOG2E_F + rounder;
    EACH_OF_FOUR x[i] = x[i] * M_LOG2E_F - (shifted[i] - rounder);
    EACH_OF_FOUR weight[i] = 0.05596694f + x[i] * 0.009684578f;
    EACH_OF_FOUR weight[i] = 0.24022552f + x[i] * weight[i];
    EACH_OF_FOUR weight[i] = 0.69311607f + x[i] * weight[i];
    EACH_OF_FOUR weight[i] = 1 + x[i] * weight[i];
    EACH_OF_FOUR weight[i] = as_floatv(as_uintv(weight[i]) + (as_uintv(shifted[i]) << 23));
}

INLINE bool is_unchanged(grid g, place here, uint side, scratch_row candidate) {
    for (uint k = 0; k < STATES; k++)
        if (some(VALUE(candidate, k) != incoming(g, here, side, k)))
            return false;
    return true;
}

/* A CPU keeps the weights between the two passes; a GPU works them out again. */
INLINE floatv residual_of(grid g, place here, uint side, scratch_row candidate) {
    if (MAX_PRODUCT && GROUP == 1 && is_unchanged(g, here, side, candidate))
        return 0; /* under min-sum, most messages come to a full stop */
    const scratch_row kept = next_row(candidate);
    const site_number below = here.site + sites_to(g.layout, here, VOLUME ? 1 : 3);
    floatv weight[4], fresh_total = 0, old_total = 0, residual = 0;
    SEVERAL_PAIRS OWN_STATES(k, 2) {
        const uint plane = side * STATES + k;
        fetch_next(g.messages, SIDES * STATES, plane, below);
        fetch_next(g.messages, SIDES * STATES, plane + 1, below);
        fetch_next(g.model, MODEL_PLANES, plane / SIDES, below);
        weigh(g, here, side, candidate, k, weight);
        fresh_total += weight[0] + weight[2];
        old_total += weight[1] + weight[3];
        if (GROUP == 1)
            EACH_OF_FOUR VALUE(kept, 2 * k + i) = weight[i];
    }
    fresh_total = team_sum(candidate, fresh_total);
    const floatv balance = fresh_total / team_sum(candidate, old_total);
    SEVERAL_PAIRS OWN_STATES(k, 2) {
        if (GROUP == 1)
            EACH_OF_FOUR weight[i] = VALUE(kept, 2 * k + i);
        else
            weigh(g, here, side, candidate, k, weight);
        residual = larger(residual, larger(fabs(weight[0] - balance * weight[1]),
                                           fabs(weight[2] - balance * weight[3])));
    }
    return team_max(candidate, residual) / fresh_total;
}

/* The largest state_move() if `change` is added to the belief; or if it `is_message`, put in place
 * of that of `side`. */
INLINE floatv move_by(grid g, place here, scratch_row change, uint side, bool is_message) {
#define BEFORE(k) plain_belief(g, here, k)
#define AFTER(k) (BEFORE(k) + (VALUE(change, k) - (is_message ? incoming(g, here, side, k) : 0)))
    floatv top_before = DEAD_STATE, top_after = DEAD_STATE, total_before = 0, total_after = 0,
           move = 0;
    EACH_STATE(k) {
        top_before = larger(top_before, BEFORE(k));
        top_after = larger(top_after, AFTER(k));
    }
    top_before = team_max(change, top_before);
    top_after = team_max(change, top_after);
    EACH_STATE(k) {
        total_before += quick_exp(BEFORE(k) - top_before);
        total_after += quick_exp(AFTER(k) - top_after);
    }
    const floatv log_before = quick_log(team_sum(change, total_before)),
                 log_after = quick_log(team_sum(change, total_after));
    EACH_STATE(k)
    move = larger(
        move, state_move(BEFORE(k) - top_before - log_before, AFTER(k) - top_after - log_after));
    return team_max(change, move);
#undef BEFORE
#undef AFTER
}

INLINE floatv belief_move(grid g, place here, uint side, scratch_row candidate) {
    return move_by(g, here, candidate, side, true);
}

/* Adds up in `proposed`, a side at a time, what all the candidates would change. */
INLINE void add_candidate(grid g, place here, uint side, scratch_row candidate,
                          global float *proposed) {
    EACH_STATE(k) {
        const floatv so_far = side ? own(proposed, STATES, k, here) : 0;
        set_own(proposed, STATES, k, here,
                so_far + (VALUE(candidate, k) - incoming(g, here, side, k)));
    }
}

INLINE floatv joint_move(grid g, place here, scratch_row work, global const float *proposed) {
    EACH_STATE(k) VALUE(work, k) = own(proposed, STATES, k, here);
    return move_by(g, here, work, 0, false);
}

INLINE floatv change_of(grid g, place here, uint side, scratch_row candidate) {
    floatv change = 0;
    EACH_STATE(k)
    change = larger(change, sure_change(incoming(g, here, side, k), VALUE(candidate, k)));
    return team_max(candidate, change);
}
INLINE maskv exceeds(grid g, place here, uint side, floatv change, float threshold) {
    return change > threshold;
}

/* Min-sum's change, which serves for its residual too, with no exponential.
 *
 * A cost is a sum along the states, whose rounding grows with it; so that is given some slack. If
 * no cost moves by more than d + slack x cost, then among up to 256 states no probability moves by
 * more than d / 2 + 2 slack. So a change within the threshold leaves the residual within it too. */
INLINE floatv change_in_costs(grid g, place here, uint side, scratch_row candidate,
                              float threshold) {
    const float slack = 4 * FLT_EPSILON + fmin(threshold / 10, LOG_SLACK);
    floatv change = 0;
    EACH_VALUE(k) {
        const floatv old = incoming(g, here, side, k);
        change = larger(change, fabs(VALUE(candidate, k) - old) + slack * old);
    }
    change = team_max(candidate, change);
    return has_neighbour(g.layout, here, side) ? change : (floatv)0;
}

INLINE void damp(grid g, place here, uint side, scratch_row candidate, float damping) {
    EACH_STATE(k)
    VALUE(candidate, k) += damping * (incoming(g, here, side, k) - VALUE(candidate, k));
    shift_to_zero(candidate);
}

/* Returns its largest. */
INLINE floatv load_belief(grid g, place here, scratch_row belief) {
    floatv top = DEAD_STATE;
    EACH_STATE(k) top = larger(top, VALUE(belief, k) = plain_belief(g, here, k));
    return team_max(belief, top);
}

INLINE void renew_belief(grid g, global float *beliefs, place here, scratch_row belief,
                         maskv which) {
    if (!any_needs(which))
        return;
    const floatv top = load_belief(g, here, belief);
    EACH_STATE(k)
    set_own(beliefs, STATES, k, here,
            which ? VALUE(belief, k) - top : own(beliefs, STATES, k, here));
}

/* This and the next are for one member of a team. */
INLINE floatv signature_of(global const float *beliefs, place here) {
    floatv signature = 0;
    EVERY_STATE(k) signature += signature_term(own(beliefs, STATES, k, here), k);
    return signature;
}

INLINE void set_anchor(global const float *beliefs, global float *anchors, place here,
                       maskv which) {
    EVERY_STATE(k)
    set_own(anchors, STATES, k, here,
            which ? own(beliefs, STATES, k, here) : own(anchors, STATES, k, here));
}

INLINE maskv move_belief(grid g, global float *beliefs, global float *anchors, place here,
                         scratch_row belief, maskv changed, inertia_terms held, float threshold,
                         floatv *stride) {
    const bool slow = some(held.anchored), lags = any_needs(held.pull > 0);
    maskv moved = changed;
    *stride = 0;
    if (!lags && !some(moved))
        return moved;
    floatv top = load_belief(g, here, belief);
    if (lags) {
        floatv low = INFINITY, high = -INFINITY, shift = top;
        top = DEAD_STATE;
        EACH_STATE(k) {
            const floatv plain = VALUE(belief, k) - shift, old = own(beliefs, STATES, k, here),
                         anchor =
                             slow ? (held.anchored ? own(anchors, STATES, k, here) : old) : old;
            const maskv live = plain > 0.5f * DEAD_STATE;
            const floatv lag = live ? held.pull * (anchor - plain) : (floatv)0;
            top = larger(top, VALUE(belief, k) = plain + lag);
            low = live ? smaller(low, lag) : low;
            high = live ? larger(high, lag) : high;
        }
        top = team_max(belief, top);
        high = team_max(belief, high);
        moved |= high - team_min(belief, low) > threshold;
    }
    EACH_STATE(k) {
        const floatv old = own(beliefs, STATES, k, here),
                     next = moved ? VALUE(belief, k) - top : old;
        set_own(beliefs, STATES, k, here, next);
        *stride += signature_term(next, k) - signature_term(old, k);
    }
    if (slow)
        EACH_STATE(k) {
            const floatv gap = own(beliefs, STATES, k, here) - own(anchors, STATES, k, here);
            *own_address(anchors, STATES, k, here) += moved ? held.rate * gap : (floatv)0;
        }
    *stride = fabs(team_sum(belief, *stride));
    return moved;
}

INLINE floatv log_value(floatv message, uint state) {
    return message;
}

INLINE floatv log_total(scratch_row row) {
    const floatv top = shift_to_zero(row);
    floatv total = 0;
    EACH_STATE(k) total += quick_exp(VALUE(row, k));
    return top + quick_log(team_sum(row, total));
}

INLINE void write_marginals(grid g, place here, scratch_row belief, global float *marginals) {
    load_belief(g, here, belief);
    shift_to_zero(belief);
    const floatv normaliser = log_total(belief);
    EACH_STATE(k) {
        const floatv chance = VALUE(belief, k) > 0.5f * DEAD_STATE
                                  ? quick_exp(VALUE(belief, k) - normaliser)
                                  : (floatv)0;
        to_model(marginals + k, variable_of(g.layout, here), STATES, inside(g.layout, here),
                 chance);
    }
}

/* The chance that the two ends of an edge differ, if it is a Potts edge. */
INLINE floatv chance_of_cut(grid g, place here, uint side, scratch_row work, floatv log_edge) {
    const neighbours source = neighbours_of(g.layout, here, side);
    EACH_STATE(k)
    VALUE(work, k) = larger(plain_belief(g, here, k) - incoming(g, here, side, k) +
                                cavity_of(g, source, side, k),
                            DEAD_STATE);
    return 1 - quick_exp(smaller(log_total(work) - log_edge, 0));
}

/* This site's part of ln Z = sum over edges of ln Z_e + sum over sites of (1 - degree) ln Z_v; and
 * with POTTS edges, of their mean log weight at beta = 1. */
INLINE floatv bethe_terms(grid g, place here, scratch_row work, global const float *costs,
                          global const float *edges, floatv *log_weight) {
    load_belief(g, here, work);
    const floatv log_site = log_total(work);
    floatv log_z = log_site;
    for (uint side = 0; side < SIDES; side++) {
        floatv term = -log_site;
        if (is_forward(side)) {
            const floatv taken_off = propose(g, here, side, work);
            EACH_STATE(k) VALUE(work, k) += plain_belief(g, here, k) - incoming(g, here, side, k);
            const floatv rest = log_total(work);
            term = term + taken_off + rest;
            if (POTTS)
                *log_weight -= given_edge(g.layout, edges, here, side) *
                               chance_of_cut(g, here, side, work, taken_off + rest);
        }
        log_z += has_neighbour(g.layout, here, side) ? term : (floatv)0;
    }
    return log_z;
}
