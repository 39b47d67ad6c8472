/* The general engine's second half-step: from a variable's messages to its belief, and to the
 * cavities that it sends back.
 *
 *     belief = unary + incoming messages,     cavity of an edge = belief - that edge's message
 *
 * Both are logs, shifted so that the largest is 0; but a BINARY cavity is its log odds, and lies at
 * its edge's slot. A work-item takes a variable, and a work-group takes a hub. */
/* Interface 6 */
#include "graph_edges.cl"
#include "inertia.cl"

#define BELIEF_ARGUMENTS                                                                           \
    global const float *unaries, global const float *messages, global float *beliefs,              \
        global float *cavities, global float *anchors, global float *histories,                    \
        global uint *bundle_stamps, global uint *variable_stamps, STATE state, bp_step step,       \
        uint mode

INLINE void shift_to_zero(global float *values, uint states) {
    float top = DEAD_STATE;
    for (uint k = 0; k < states; k++)
        top = larger(top, values[k]);
    for (uint k = 0; k < states; k++)
        values[k] = larger(values[k] - top, DEAD_STATE);
}

INLINE void add_up(graph_variable v, global const uint *edge_values, global const float *unary,
                   global const float *messages, global float *belief) {
    global const uint *values = edge_values + v.first_edge;
#if BINARY
    float sum0 = unary[0], sum1 = unary[1];
    for (uint i = 0; i < v.degree; i++) {
        sum0 += messages[values[i]];
        sum1 += messages[values[i] + LANES];
    }
    belief[0] = smaller(sum0 - sum1, 0);
    belief[1] = smaller(sum1 - sum0, 0);
#else
    for (uint k = 0; k < v.states; k++) {
        float sum = unary[k];
        for (uint i = 0; i < v.degree; i++)
            sum += messages[values[i] + k * LANES];
        belief[k] = sum;
    }
    shift_to_zero(belief, v.states);
#endif
}

/* A hub's sums run to thousands, and their differences matter to 1e-5. So the second round sums
 * differences from the likeliest state, with Kahan's compensation. */
INLINE void add_up_hub(graph_variable v, global const uint *edge_values, global const float *unary,
                       global const float *messages, global float *belief, local uint *room) {
    global const uint *values = edge_values + v.first_edge;
    uint likeliest = 0;
    float top = 1e3f * DEAD_STATE;
    for (uint k = 0; k < v.states; k++) {
        float sum = 0;
        for (uint i = get_local_id(0); i < v.degree; i += GROUP)
            sum += messages[values[i] + k * LANES];
        sum = unary[k] + group_sum(sum, room);
        likeliest = sum > top ? k : likeliest;
        top = larger(top, sum);
    }
    for (uint k = 0; k < v.states; k++) {
        float sum = 0, lost = 0;
        for (uint i = get_local_id(0); i < v.degree; i += GROUP) {
            const float term =
                messages[values[i] + k * LANES] - messages[values[i] + likeliest * LANES] - lost;
            const float next = sum + term;
            lost = (next - sum) - term;
            sum = next;
        }
        sum = unary[k] - unary[likeliest] + group_sum(sum, room);
        if (get_local_id(0) == 0)
            belief[k] = sum;
    }
    if (get_local_id(0) == 0)
        shift_to_zero(belief, v.states);
}

INLINE float signature_of(global const float *belief, uint states) {
    float signature = 0;
    for (uint k = 0; k < states; k++)
        signature += signature_term(belief[k], k);
    return signature;
}

/* The visit of inertia.cl, given the plain belief. Returns whether the variable has moved. */
INLINE bool move_belief(graph_variable v, global float *belief, global float *anchor,
                        global float *histories, global uint *stamp, bp_step step, uint mode) {
    const uint states = STATES_OF(v);
    if (mode == BELIEVE_RESET) {
        for (uint k = 0; k < states; k++)
            anchor[k] = belief[k];
        histories[LEVEL] = histories[PATH] = 0;
        histories[SIGNATURE] = histories[WINDOW_START] = signature_of(belief, states);
    }
    if (mode != BELIEVE_VISIT)
        return true;

    const float inertia = inertia_at(histories[LEVEL], step) * v.excess,
                pull = inertia / (1 + inertia);
    float low = INFINITY, high = -INFINITY;
    for (uint k = 0; inertia > 0 && k < states; k++) {
        if (belief[k] < 0.5f * DEAD_STATE)
            continue;
        const float lag = pull * (anchor[k] - belief[k]);
        belief[k] += lag;
        low = smaller(low, lag);
        high = larger(high, lag);
    }
    const bool lagging = high - low > step.threshold;
    if (*stamp != step.clock && !lagging)
        return false;
    if (lagging)
        *stamp = step.clock + step.period;
    if (inertia > 0)
        shift_to_zero(belief, states);

    const float rate = anchor_rate_at(histories[LEVEL]), signature = signature_of(belief, states);
    for (uint k = 0; k < states; k++)
        anchor[k] += rate * (belief[k] - anchor[k]);
    histories[PATH] += fabs(signature - histories[SIGNATURE]);
    histories[SIGNATURE] = signature;
    return true;
}

/* Under the dual method, each of a variable's factors gets an equal share of its belief. */
INLINE float share_of_belief(float belief, uint degree) {
    return REWEIGHTED && belief > 0.5f * DEAD_STATE ? belief / degree : belief;
}

INLINE void send_cavity(uint states, uint degree, global const float *belief,
                        global const float *message, global float *cavity) {
    float top = DEAD_STATE;
    for (uint k = 0; k < states; k++)
        top = larger(top, share_of_belief(belief[k], degree) - message[k * LANES]);
    for (uint k = 0; k < states; k++)
        cavity[k] = share_of_belief(belief[k], degree) - message[k * LANES] - top;
}

/* Sends the cavities of edges `from`, `from + by`, ..., and wakes the bundles that read them. */
INLINE void spread(graph_variable v, uint from, uint by, global const uint *edge_values,
                   global const uint *edge_slots, global const uint *first_peer,
                   global const uint *peers, global const float *messages,
                   global const float *belief, global float *cavities, global uint *bundle_stamps,
                   bp_step step, bool waking) {
    global const uint *values = edge_values + v.first_edge;
    const float first = share_of_belief(belief[0], v.degree),
                second = BINARY ? share_of_belief(belief[1], v.degree) : 0;
    for (uint i = from; i < v.degree; i += by) {
        global const float *message = messages + values[i];
        if (BINARY)
            cavities[edge_slots[v.first_edge + i]] =
                (first - message[0]) - (second - message[LANES]);
        else
            send_cavity(v.states, v.degree, belief, message,
                        cavities + v.first_cavity + i * v.states);
    }
    for (uint edge = v.first_edge + from; waking && edge < v.first_edge + v.degree; edge += by)
        for (uint p = peers_from(first_peer, edge); p < peers_from(first_peer, edge + 1); p++)
            bundle_stamps[peers[p] / LANES] = step.clock;
}

INLINE bool follows_stamps(uint mode) {
    return mode == BELIEVE_CHANGED || mode == BELIEVE_VISIT;
}

INLINE bool is_due(uint stamp, bp_step step, uint mode) {
    return !follows_stamps(mode) || stamp == step.clock ||
           (mode == BELIEVE_VISIT && step.everywhere);
}

#define TAKES_BLOCKS (BINARY && GROUP == 1 && LANES == 16)

#if TAKES_BLOCKS
/* add_up() and spread() for a flood's block: LANES variables whose messages lie side by side, from
 * `slot` on. */
INLINE void believe_block(graph_variable v, size_t slot, global const float *unaries,
                          global const float *messages, global float *beliefs,
                          global float *cavities, bool spreads) {
    global const float16 *incoming = (global const float16 *)(messages + 2 * slot);
    const float16 low = vload16(0, unaries + v.first_state),
                  high = vload16(1, unaries + v.first_state);
    float16 sum0 = (float16)(low.even, high.even), sum1 = (float16)(low.odd, high.odd), both[2];
    for (uint i = 0; i < v.degree; i++) {
        sum0 += incoming[2 * i];
        sum1 += incoming[2 * i + 1];
    }
    const float16 first = sum0 < sum1 ? sum0 - sum1 : 0, second = sum1 < sum0 ? sum1 - sum0 : 0;
    both[0].even = first.lo;
    both[0].odd = second.lo;
    both[1].even = first.hi;
    both[1].odd = second.hi;
    vstore16(both[0], 0, beliefs + v.first_state);
    vstore16(both[1], 1, beliefs + v.first_state);
    for (uint i = 0; spreads && i < v.degree; i++)
        ((global float16 *)(cavities + slot))[i] =
            (first - incoming[2 * i]) - (second - incoming[2 * i + 1]);
}
#endif

KERNEL graph_believe(EDGE_ARGUMENTS, BELIEF_ARGUMENTS) {
    local uint room[4];
    tally seen = EMPTY_TALLY;
    FOR_EACH_VARIABLE(index, state->halted && mode >= BELIEVE_FLOOD) {
        if (!is_due(variable_stamps[index], step, mode))
            continue;
        const graph_variable v = variables[index];
#if TAKES_BLOCKS
        if (v.leads_block && index + LANES <= first + share_.end) {
            believe_block(v, edge_slots[v.first_edge], unaries, messages, beliefs, cavities,
                          mode != BELIEVE_ALONE);
            index += LANES - 1;
            continue;
        }
#endif
        global float *belief = beliefs + v.first_state;
        add_up(v, edge_values, unaries + v.first_state, messages, belief);
        if (mode == BELIEVE_ALONE || !move_belief(v, belief, anchors + v.first_state,
                                                  histories + (size_t)index * HISTORY_PLANES,
                                                  variable_stamps + index, step, mode))
            continue;
        spread(v, 0, 1, edge_values, edge_slots, first_peer, peers, messages, belief, cavities,
               bundle_stamps, step, follows_stamps(mode));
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
    local uint room[GROUP];
    const span hubs = group_share(state->halted && mode >= BELIEVE_FLOOD ? 0 : count, 1);
    for (uint index = first + hubs.first; index < first + hubs.end; index++) {
        const graph_variable v = variables[index];
        global float *belief = beliefs + v.first_state;
        add_up_hub(v, edge_values, unaries + v.first_state, messages, belief, room);
        const bool off_anchor =
            get_local_id(0) == 0 && mode == BELIEVE_VISIT &&
            is_off_anchor(belief, anchors + v.first_state, v.states, step.threshold);
        const bool moved = get_local_id(0) == 0 && mode != BELIEVE_ALONE &&
                           is_due(variable_stamps[index], step, mode) &&
                           move_belief(v, belief, anchors + v.first_state,
                                       histories + (size_t)index * HISTORY_PLANES,
                                       variable_stamps + index, step, mode);
        if (moved && off_anchor)
            atomic_inc(&state->now.moving);
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (group_count(moved, room))
            spread(v, get_local_id(0), GROUP, edge_values, edge_slots, first_peer, peers, messages,
                   belief, cavities, bundle_stamps, step, follows_stamps(mode));
    }
}

/* The test of each belief against the one `proposed` by all its candidates. A failure is marked on
 * the variable's first message. */
KERNEL graph_compare(EDGE_ARGUMENTS, global const float *beliefs, global const float *proposed,
                     bp_step step, global bp_findings *found, global float *failures) {
    local uint room[4];
    tally seen = EMPTY_TALLY;
    FOR_EACH_VARIABLE(index, false) {
        const graph_variable v = variables[index];
        global const float *before = beliefs + v.first_state, *after = proposed + v.first_state;
        float total_before = 0, total_after = 0, move = 0;
        for (uint k = 0; k < STATES_OF(v); k++) {
            total_before += quick_exp(before[k]);
            total_after += quick_exp(after[k]);
        }
        const float log_before = quick_log(total_before), log_after = quick_log(total_after);
        for (uint k = 0; k < STATES_OF(v); k++)
            move = larger(move, state_move(before[k] - log_before, after[k] - log_after));
        tally_residual(&seen, move, step);
        if (move > step.tolerance)
            failures[edge_slots[v.first_edge]] += 1;
    }
    tally_submit(seen, &found->beliefs, room);
}
