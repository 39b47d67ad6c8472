/* The general engine's second half-step: from a variable's messages to its belief, and to the
 * cavities that it sends back.
 *
 *     belief = unary + incoming messages,     cavity of an edge = belief - that edge's message
 *
 * Both are logs, shifted so that the largest is 0; but a BINARY cavity is its log odds, and lies at
 * its edge's slot, and RATIOS multiply and divide. A work-item takes a variable, and a work-group
 * takes a hub.
 *
 * Where that would be too few, the work is spread further. graph_add_pieces first adds up a large
 * hub's messages piece by piece. And unless a launch `spreads`, it only marks the variables that
 * have `moved`, and graph_spread then gives each of their edges a work-item. */
/* Interface 6 */
#include "graph_edges.cl"
#include "graph_hubs.cl"
#include "graph_odds.cl"
#include "graph_rule.cl"
#include "graph_sums.cl"
#include "inertia.cl"

#define BELIEF_ARGUMENTS                                                                           \
    global const float *unaries, global const float *messages, global float *beliefs,              \
        global float *cavities, global float *anchors, global float4 *histories,                   \
        global uint *bundle_stamps, global uint *variable_stamps, global uint *moved,              \
        global const graph_piece *pieces, global long_sum *piece_sums, STATE state, bp_step step,  \
        uint mode, uint spreads, float faint

#define IS_HALTED (state->halted && mode >= BELIEVE_FLOOD)

/* State k of a variable, in an array that starts at its first. */
#define AT(values, v, k) (values)[(k)*STRIDE_OF(v)]

/* States k to k + 3, whose reads can overlap. Past the last state it repeats that. */
INLINE uint4 four_from(uint k, uint states) {
    return min(k + (uint4)(0, 1, 2, 3), (uint4)(states - 1));
}

/* A CPU gains by a plainer path for those that all exist. A GPU would lose by the branch. */
INLINE bool are_four_whole(uint k, uint states) {
    return GROUP == 1 && k + 4 <= states;
}

INLINE float4 load_four(global const float *from, uint apart, uint k, uint states) {
    if (are_four_whole(k, states)) {
        from += (size_t)k * apart;
        return (float4)(from[0], from[apart], from[2 * apart], from[3 * apart]);
    }
    const uint4 at = four_from(k, states) * apart;
    return (float4)(from[at.x], from[at.y], from[at.z], from[at.w]);
}

INLINE void store_four(float4 values, global float *to, uint apart, uint k, uint states) {
    if (are_four_whole(k, states) && apart == 1) {
        vstore4(values, 0, to + k);
        return;
    }
    const uint4 at = four_from(k, states) * apart;
    to[at.x] = values.x;
    to[at.y] = values.y;
    to[at.z] = values.z;
    to[at.w] = values.w;
}

INLINE float largest_of_four(float4 values) {
    return larger(larger(values.x, values.y), larger(values.z, values.w));
}

INLINE void shift_by(graph_variable v, global float *belief, float top) {
    for (uint k = 0; k < STATES_OF(v); k++)
        AT(belief, v, k) = larger(AT(belief, v, k) - top, DEAD_STATE);
}

INLINE void shift_to_zero(graph_variable v, global float *belief) {
    float top = DEAD_STATE;
    for (uint k = 0; k < STATES_OF(v); k++)
        top = larger(top, AT(belief, v, k));
    shift_by(v, belief, top);
}

INLINE void add_up(graph_variable v, global const uint *edge_values, global const float *unary,
                   global const float *messages, global float *belief) {
    const edge_run edges = edges_of(v);
#if RATIOS
    long_product product = EMPTY_PRODUCT;
    FOR_EACH_EDGE(edge, edges) {
        product = product_times(product, messages[edge_values[edge]]);
    }
    const float odds = (unary[0] - AT(unary, v, 1)) + log_of_product(product);
    belief[0] = smaller(odds, 0);
    AT(belief, v, 1) = smaller(-odds, 0);
#elif BINARY
    float sum0 = unary[0], sum1 = AT(unary, v, 1);
    FOR_EACH_EDGE(edge, edges) {
        sum0 += messages[edge_values[edge]];
        sum1 += messages[edge_values[edge] + LANES];
    }
    belief[0] = smaller(sum0 - sum1, 0);
    AT(belief, v, 1) = smaller(sum1 - sum0, 0);
#else
    float top = DEAD_STATE;
    for (uint k = 0; k < v.states; k += 4) {
        float4 sums = load_four(unary, STRIDE_OF(v), k, v.states);
        FOR_EACH_EDGE(edge, edges) {
            sums += load_four(messages + edge_values[edge], LANES, k, v.states);
        }
        store_four(sums, belief, STRIDE_OF(v), k, v.states);
        top = larger(top, largest_of_four(sums));
    }
    shift_by(v, belief, top);
#endif
}

KERNEL graph_add_pieces(EDGE_ARGUMENTS, BELIEF_ARGUMENTS) {
    local hub_total room[GROUP];
    const span own = group_share(IS_HALTED ? 0 : count, 1);
    for (uint index = first + own.first; index < first + own.end; index++) {
        const graph_piece piece = pieces[index];
        const graph_variable v = variables[piece.variable];
        edge_run edges = own_edges_of(v);
        edges.first += piece.number * PIECE;
        edges.end = min(edges.end, v.first_edge + (piece.number + 1) * PIECE);
        add_up_piece(v, edges, piece.number, edge_values, messages, sums_of_hub(v, piece_sums),
                     room);
    }
}

INLINE float signature_of(graph_variable v, global const float *belief) {
    float signature = 0;
    for (uint k = 0; k < STATES_OF(v); k++)
        signature += signature_term(AT(belief, v, k), k);
    return signature;
}

/* From a belief back to its anchor, leaving out any fall below `lowest`. Zeros can make a state
 * fall for ever. Its lag would never end, and would keep all cavities away from the fixed point. */
INLINE float reach_of(float anchor, float belief, float lowest) {
    return anchor > belief ? larger(anchor, lowest) - larger(belief, lowest) : anchor - belief;
}

/* The visit of inertia.cl, given the plain belief. Returns whether the variable has moved. A state
 * may fall freely once it is `faint`, unless oscillation has outlasted the first levels. */
INLINE bool move_belief(graph_variable v, global float *belief, global float *anchor,
                        global float4 *history, global uint *stamp, bp_step step, uint mode,
                        float faint) {
    for (uint k = 0; (mode == BELIEVE_ANCHOR || mode == BELIEVE_RESET) && k < STATES_OF(v); k++)
        AT(anchor, v, k) = AT(belief, v, k);
    if (mode == BELIEVE_RESET)
        *history = fresh_history(signature_of(v, belief));
    if (mode != BELIEVE_VISIT)
        return true;

    const float4 past = *history;
    const float inertia = inertia_at(past.LEVEL, step) * v.excess, pull = inertia / (1 + inertia);
    const float lowest = past.LEVEL > FULL_INERTIA_LEVEL ? DEAD_STATE : faint;
    float low = INFINITY, high = -INFINITY;
    for (uint k = 0; inertia > 0 && k < STATES_OF(v); k++) {
        if (AT(belief, v, k) < 0.5f * DEAD_STATE)
            continue;
        const float lag = pull * reach_of(AT(anchor, v, k), AT(belief, v, k), lowest);
        AT(belief, v, k) += lag;
        low = smaller(low, lag);
        high = larger(high, lag);
    }
    const bool lagging = high - low > step.threshold;
    if (*stamp != step.clock && !lagging)
        return false;
    if (lagging)
        *stamp = step.clock + step.period;
    if (inertia > 0)
        shift_to_zero(v, belief);

    const float rate = anchor_rate_at(past.LEVEL), signature = signature_of(v, belief);
    for (uint k = 0; k < STATES_OF(v); k++)
        AT(anchor, v, k) += rate * (AT(belief, v, k) - AT(anchor, v, k));
    *history = longer_history(past, signature);
    return true;
}

/* Under the dual method, each of a variable's factors gets an equal share of its belief. */
#define SHARE_OF(belief, v)                                                                        \
    (REWEIGHTED ? (belief) > 0.5f * DEAD_STATE ? (belief) / (float)(v).degree : (belief) : (belief))

INLINE float4 four_of_cavity(graph_variable v, global const float *belief,
                             global const float *message, uint k) {
    const float4 four = load_four(belief, STRIDE_OF(v), k, v.states);
    return SHARE_OF(four, v) - load_four(message, LANES, k, v.states);
}

INLINE void send_cavity(graph_variable v, global const float *belief, global const float *message,
                        global float *cavity) {
    float top = DEAD_STATE;
    for (uint k = 0; k < v.states; k += 4)
        top = larger(top, largest_of_four(four_of_cavity(v, belief, message, k)));
    for (uint k = 0; k < v.states; k += 4) {
        const float4 four = four_of_cavity(v, belief, message, k) - top;
        if (GROUP > 1)
            *(global float4 *)(cavity + k) = four;
        else
            store_four(four, cavity, 1, k, v.states);
    }
}

/* Sends the cavities of some edges, and wakes the bundles that read them. */
INLINE void spread(graph_variable v, edge_run edges, global const uint *edge_values,
                   global const uint *edge_slots, global const uint *first_peer,
                   global const uint *peers, global const float *messages,
                   global const float *belief, global float *cavities, global uint *bundle_stamps,
                   STATE state, bp_step step, bool waking) {
#if !BY_RULE
    const float first = SHARE_OF(belief[0], v), second = BINARY ? SHARE_OF(AT(belief, v, 1), v) : 0,
                ratio = RATIOS ? ratio_at(first - second) : 0;
#endif
    FOR_EACH_EDGE(edge, edges) {
        global const float *message = messages + edge_values[edge];
        global float *cavity = cavities + (BINARY ? edge_slots[edge] : cavity_of(v, edge));
#if BY_RULE
        cavity_by_rule(v, belief, message, cavity, state);
#else
        if (RATIOS)
            *cavity = ratio / fabs(*message);
        else if (BINARY)
            *cavity = (first - message[0]) - (second - message[LANES]);
        else
            send_cavity(v, belief, message, cavity);
#endif
    }
    if (!waking)
        return;
    FOR_EACH_EDGE(edge, edges) {
        FOR_EACH_PEER(peer, edge) {
            bundle_stamps[peers[peer] / LANES] = step.clock;
        }
    }
}

INLINE bool follows_stamps(uint mode) {
    return mode == BELIEVE_CHANGED || mode == BELIEVE_VISIT;
}

INLINE bool is_due(uint stamp, bp_step step, uint mode) {
    return !follows_stamps(mode) || stamp == step.clock ||
           (mode == BELIEVE_VISIT && step.everywhere);
}

#define TAKES_BLOCKS (BINARY && GROUP == 1 && LANES == 16 && !BY_RULE && !RATIOS)

#if TAKES_BLOCKS
/* add_up() and spread() for a flood's block: LANES variables whose messages lie side by side, from
 * `slot` on. */
INLINE void believe_block(graph_variable v, size_t slot, global const float *unaries,
                          global const float *messages, global float *beliefs,
                          global float *cavities, bool spreads) {
    global const float16 *incoming = (global const float16 *)(messages + 2 * slot);
    float16 sum0 = vload16(0, unaries + v.first_state), sum1 = vload16(1, unaries + v.first_state);
    for (uint i = 0; i < v.degree; i++) {
        sum0 += incoming[2 * i];
        sum1 += incoming[2 * i + 1];
    }
    const float16 first = sum0 < sum1 ? sum0 - sum1 : 0, second = sum1 < sum0 ? sum1 - sum0 : 0;
    vstore16(first, 0, beliefs + v.first_state);
    vstore16(second, 1, beliefs + v.first_state);
    for (uint i = 0; spreads && i < v.degree; i++)
        ((global float16 *)(cavities + slot))[i] =
            (first - incoming[2 * i]) - (second - incoming[2 * i + 1]);
}
#endif

KERNEL graph_believe(EDGE_ARGUMENTS, BELIEF_ARGUMENTS) {
    local uint room[4];
    tally seen = EMPTY_TALLY;
    FOR_EACH_LISTED(index, IS_HALTED) {
        if (!spreads)
            moved[index] = false;
        if (!is_due(variable_stamps[index], step, mode))
            continue;
        const graph_variable v = variable_at(variables, index);
#if TAKES_BLOCKS
        if (v.leads_bundles && index + LANES <= first + share_.end) {
            believe_block(v, edge_slots[v.first_edge], unaries, messages, beliefs, cavities,
                          mode != BELIEVE_ALONE);
            index += LANES - 1;
            continue;
        }
#endif
        global float *belief = beliefs + v.first_state;
        add_up(v, edge_values, unaries + v.first_state, messages, belief);
        if (mode == BELIEVE_ALONE ||
            !move_belief(v, belief, anchors + v.first_state, histories + index,
                         variable_stamps + index, step, mode, faint))
            continue;
        if (spreads)
            spread(v, edges_of(v), edge_values, edge_slots, first_peer, peers, messages, belief,
                   cavities, bundle_stamps, state, step, follows_stamps(mode));
        else
            moved[index] = true;
        seen.moving += mode == BELIEVE_VISIT;
    }
    tally_submit(seen, &state->now, room);
}

/* A hub's messages have no threshold, and rounding may keep them from ever resting. So it counts as
 * moving only while its belief is away from its anchor. */
INLINE bool is_off_anchor(global const float *belief, global const float *anchor, uint states,
                          float threshold) {
    bool left = false;
    for (uint k = 0; k < states; k++)
        left |= sure_change(anchor[k], belief[k]) > threshold;
    return left;
}

KERNEL graph_believe_hubs(EDGE_ARGUMENTS, BELIEF_ARGUMENTS) {
    local hub_total room[GROUP];
    const span hubs = group_share(IS_HALTED ? 0 : count, 1);
    for (uint index = first + hubs.first; index < first + hubs.end; index++) {
        const graph_variable v = variable_at(variables, index);
        global float *belief = beliefs + v.first_state, *anchor = anchors + v.first_state;
        add_up_hub(v, edge_values, unaries + v.first_state, messages, belief,
                   sums_of_hub(v, piece_sums), room);
        if (get_local_id(0) == 0) {
            const bool off_anchor =
                mode == BELIEVE_VISIT && is_off_anchor(belief, anchor, v.states, step.threshold);
            moved[index] = mode != BELIEVE_ALONE && is_due(variable_stamps[index], step, mode) &&
                           move_belief(v, belief, anchor, histories + index,
                                       variable_stamps + index, step, mode, faint);
            if (moved[index] && off_anchor)
                atomic_inc(&state->now.moving);
        }
        wait_for_group();
        if (spreads && moved[index])
            spread(v, own_edges_of(v), edge_values, edge_slots, first_peer, peers, messages, belief,
                   cavities, bundle_stamps, state, step, follows_stamps(mode));
    }
}

KERNEL graph_spread(EDGE_ARGUMENTS, BELIEF_ARGUMENTS) {
    FOR_EACH_LISTED(edge, IS_HALTED) {
        const uint index = targets[edge_slots[edge]];
        if (!moved[index])
            continue;
        const graph_variable v = variable_at(variables, index);
        spread(v, (edge_run){edge, edge + 1, 1}, edge_values, edge_slots, first_peer, peers,
               messages, beliefs + v.first_state, cavities, bundle_stamps, state, step,
               follows_stamps(mode));
    }
}

/* The test of each belief against the one `proposed` by all its candidates. A failure is marked on
 * the variable's first message. */
KERNEL graph_compare(EDGE_ARGUMENTS, global const float *beliefs, global const float *proposed,
                     bp_step step, global bp_findings *found, global float *failures) {
    local uint room[4];
    tally seen = EMPTY_TALLY;
    FOR_EACH_LISTED(index, false) {
        const graph_variable v = variable_at(variables, index);
        global const float *before = beliefs + v.first_state, *after = proposed + v.first_state;
        float total_before = 0, total_after = 0, move = 0;
        for (uint k = 0; k < STATES_OF(v); k++) {
            total_before += quick_exp(AT(before, v, k));
            total_after += quick_exp(AT(after, v, k));
        }
        const float log_before = quick_log(total_before), log_after = quick_log(total_after);
        for (uint k = 0; k < STATES_OF(v); k++)
            move = larger(move,
                          state_move(AT(before, v, k) - log_before, AT(after, v, k) - log_after));
        tally_residual(&seen, move, step);
        if (move > step.tolerance)
            failures[edge_slots[v.first_edge]] += 1;
    }
    tally_submit(seen, &found->beliefs, room);
}
