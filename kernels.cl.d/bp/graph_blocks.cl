/* Both half-steps of the general engine in one, for RATIOS on a CPU. A vector takes a block of
 * variables of one degree, whose i-th bundle has the i-th message into each. It updates those
 * messages, multiplies them into beliefs, and sends the cavities, all while they are in its nearest
 * cache. The steps are those of graph_messages.cl and graph_beliefs.cl, which still take the hubs.
 *
 * No lanes share a table here, so a bundle's number says where all its parts lie. A flood sends its
 * cavities to a second array, since other blocks still read the old ones. */
/* Interface 6 */
#include "graph_messages.cl"
#include "graph_odds.cl"
#include "inertia.cl"

#define BLOCK_ARGUMENTS                                                                            \
    global const graph_block *blocks, uint first, uint count, global const float *unaries,         \
        global float *messages, global float *beliefs, global float *sent, global float *anchors,  \
        global float4 *histories, STATE state, bp_step step

INLINE maskv used_in(graph_block block) {
    return LANE < (int)block.width;
}

/* A word for each of a block's variables. Past a narrow block lie another's. */
INLINE floatv load_row(graph_block block, global const float *from) {
    if (block.width == WIDTH)
        return load(from);
    floatv row = 0;
    for (uint i = 0; i < block.width; i++)
        LANE_OF(float, row, i) = from[i];
    return row;
}

INLINE void store_row(graph_block block, floatv row, global float *to) {
    if (block.width == WIDTH) {
        store(row, to);
        return;
    }
    floatv copy = row; /* which alone has to be in memory */
    for (uint i = 0; i < block.width; i++)
        to[i] = LANE_OF(float, copy, i);
}

INLINE floatv load_odds(graph_block block, global const float *logs) {
    return load_row(block, logs + block.first_state) -
           load_row(block, logs + block.first_state + block.width);
}

INLINE void store_odds(graph_block block, floatv odds, global float *logs) {
    store_row(block, smaller(odds, 0), logs + block.first_state);
    store_row(block, smaller(-odds, 0), logs + block.first_state + block.width);
}

INLINE global float *row_of(graph_block block, uint i, global float *by_slot) {
    return by_slot + (size_t)(block.first_bundle + i) * LANES;
}

/* The slots of the messages that go the other way, where its cavities lie. */
INLINE global const uint *peers_of(uint bundle, global const uint *links) {
    return links + (size_t)bundle * (LANES + 1) + 1;
}

INLINE lanes lanes_of(graph_block block, uint i, global const float *tables,
                      global float *messages) {
    const uint slot = (block.first_bundle + i) * LANES;
    return (lanes){.slot = slot,
                   .used = used_in(block),
                   .table = tables + (size_t)slot * 4,
                   .values = row_of(block, i, messages)};
}

INLINE floatv plain_odds(graph_block block, global const float *unaries, global float *messages) {
    long_product product = EMPTY_PRODUCT;
    for (uint i = 0; i < block.degree; i++)
        product = product_times(product, load(row_of(block, i, messages)));
    return load_odds(block, unaries) + log_of_product(product);
}

INLINE void send_cavities(graph_block block, floatv ratio, maskv which, global float *messages,
                          global float *sent) {
    for (uint i = 0; i < block.degree; i++)
        store(which ? ratio / fabs(load(row_of(block, i, messages))) : load(row_of(block, i, sent)),
              row_of(block, i, sent));
}

INLINE floatv signature_at(floatv odds) {
    return signature_term(smaller(odds, 0), 0) + signature_term(smaller(-odds, 0), 1);
}

/* The second half-step alone, for any mode that follows no stamps. */
KERNEL graph_believe_blocks(BLOCK_ARGUMENTS, uint mode) {
    const span share = group_share(state->halted && mode == BELIEVE_FLOOD ? 0 : count, 1);
    for (uint index = first + share.first; index < first + share.end; index++) {
        const graph_block block = blocks[index];
        const floatv odds = plain_odds(block, unaries, messages);
        store_odds(block, odds, beliefs);
        if (mode != BELIEVE_ALONE)
            send_cavities(block, ratio_at(odds), ALL, messages, sent);
        if (mode != BELIEVE_RESET)
            continue;
        store_odds(block, odds, anchors);
        floatv signature = signature_at(odds);
        for (uint i = 0; i < block.width; i++)
            histories[block.first_variable + i] = fresh_history(LANE_OF(float, signature, i));
    }
}

#define UPDATE_ARGUMENTS                                                                           \
    global const uint *links, global const float *tables, global const float *cavities

/* Commits the candidates from the cavities that wait in `sent`, and returns their product. */
INLINE long_product flood_block(graph_block block, global const float *tables,
                                global float *messages, global float *sent, tally *seen,
                                bp_step step, STATE state) {
    long_product product = EMPTY_PRODUCT;
    for (uint i = 0; i < block.degree; i++) {
        const lanes own = lanes_of(block, i, tables, messages);
        floatv candidate = load(row_of(block, i, sent));
        work_out(own, &candidate, 0, step, state);
        tally_residual(seen, residual_of(own, &candidate), step);
        store(candidate, own.values);
        product = product_times(product, candidate);
    }
    seen->updates += used_in(block) & (int)block.degree;
    return product;
}

/* Each step would wait for the last: for memory, or at the end of a long chain of arithmetic. So a
 * few blocks go through a step together. */
enum { ABREAST = 4 };

/* With no damping, drop or closer look. */
KERNEL graph_flood_blocks(BLOCK_ARGUMENTS, UPDATE_ARGUMENTS) {
    local uint room[4];
    tally seen = EMPTY_TALLY;
    const span share = group_share(state->halted ? 0 : count, 1);
    for (uint index = share.first; index < share.end; index += ABREAST) {
        global const graph_block *few = blocks + first + index;
        const uint abreast = min(share.end - index, (uint)ABREAST),
                   end = few[abreast - 1].first_bundle + few[abreast - 1].degree;
        long_product products[ABREAST];
        floatv ratios[ABREAST];
        for (uint bundle = few->first_bundle; bundle < end; bundle++)
            store(gather(cavities, peers_of(bundle, links)), sent + (size_t)bundle * LANES);
        for (uint at = 0; at < abreast; at++)
            products[at] = flood_block(few[at], tables, messages, sent, &seen, step, state);
        for (uint at = 0; at < abreast; at++)
            ratios[at] = ratio_at(load_odds(few[at], unaries) + log_of_product(products[at]));
        for (uint at = 0; at < abreast; at++)
            send_cavities(few[at], ratios[at], ALL, messages, sent);
    }
    tally_submit(seen, &state->now, room);
}

/* Commits the candidates that have changed in the bundles that are awake, and returns their lanes.
 */
INLINE maskv update_block(graph_block block, UPDATE_ARGUMENTS, global float *messages,
                          global const uint *bundle_stamps, global const int *numbers, tally *seen,
                          bp_step step, STATE state) {
    uint awake[BP_HUB], count = 0;
    floatv candidates[BP_HUB];
    for (uint i = 0; i < block.degree; i++) {
        awake[count] = i;
        count += is_awake(bundle_stamps, (block.first_bundle + i) * LANES, step);
    }
    for (uint at = 0; at < count; at++)
        candidates[at] = gather(cavities, peers_of(block.first_bundle + awake[at], links));
    maskv some_changed = NONE;
    for (uint at = 0; at < count; at++) {
        const lanes own = lanes_of(block, awake[at], tables, messages);
        floatv candidate = candidates[at];
        work_out(own, &candidate, 0, step, state);
        tally_residual(seen, residual_of(own, &candidate), step);
        const maskv changed = own.used & has_changed(own, &candidate, step) &
                              survives_drop(load(numbers + own.slot), step, state);
        if (step.damping > 0)
            damp(own, &candidate, step);
        store(changed ? candidate : stored_value(own, 0), own.values);
        seen->updates += changed & 1;
        some_changed |= changed;
    }
    return some_changed;
}

/* The visit of inertia.cl, in the lanes that are `due`; it turns the plain odds into the belief's.
 * Returns the lanes that have moved, and leaves in `lagging` those that will have to again. */
INLINE maskv move_beliefs(graph_block block, floatv *odds, global float *anchors,
                          global const float4 *histories, maskv due, maskv *lagging, bp_step step) {
    floatv level = 0;
    for (uint i = 0; i < block.width; i++)
        LANE_OF(float, level, i) = histories[block.first_variable + i].LEVEL;
    const floatv inertia = inertia_at(level, step) * block.excess,
                 anchor = load_odds(block, anchors),
                 lag = fabs(*odds) < -0.5f * DEAD_STATE ? inertia / (1 + inertia) * (anchor - *odds)
                                                        : (floatv)0;
    *lagging = (step.everywhere ? used_in(block) : due) & (fabs(lag) > step.threshold);
    *odds += lag;
    const maskv moved = due | *lagging;
    store_odds(block, moved ? anchor + anchor_rate_at(level) * (*odds - anchor) : anchor, anchors);
    return moved;
}

/* For the variables that have `moved`: extends their paths, and wakes the bundles that read their
 * cavities. */
INLINE void record_moves(graph_block block, maskv moved, floatv signature, global const uint *links,
                         global float4 *histories, global uint *bundle_stamps, bp_step step) {
    uint list[WIDTH], count = 0;
    for (uint i = 0; i < block.width; i++) {
        list[count] = i;
        count += LANE_OF(int, moved, i) & 1;
    }
    for (uint at = 0; at < count; at++) {
        global float4 *history = histories + block.first_variable + list[at];
        *history = longer_history(*history, LANE_OF(float, signature, list[at]));
    }
    for (uint i = 0; i < block.degree; i++)
        for (uint at = 0; at < count; at++)
            bundle_stamps[peers_of(block.first_bundle + i, links)[list[at]] / LANES] = step.clock;
}

/* One colour of a sweep. Another rank wakes nobody, so bundles `on_border` are always awake. */
KERNEL graph_visit_blocks(BLOCK_ARGUMENTS, UPDATE_ARGUMENTS, global uint *bundle_stamps,
                          global float *variable_stamps, global const int *numbers,
                          uint on_border) {
    local uint room[4];
    tally seen = EMPTY_TALLY;
    bp_step updating = step;
    updating.everywhere |= on_border;
    const span share = group_share(state->halted ? 0 : count, 1);
    for (uint index = first + share.first; index < first + share.end; index++) {
        const graph_block block = blocks[index];
        const uintv stamps = as_uintv(load_row(block, variable_stamps + block.first_variable));
        const maskv due =
            (stamps == step.clock) | update_block(block, links, tables, cavities, messages,
                                                  bundle_stamps, numbers, &seen, updating, state);
        if (!step.everywhere && !some(due))
            continue;
        floatv odds = plain_odds(block, unaries, messages);
        maskv lagging;
        const maskv moved = move_beliefs(block, &odds, anchors, histories, due, &lagging, step);
        if (some(lagging))
            store_row(block, as_floatv(lagging ? (uintv)(step.clock + step.period) : stamps),
                      variable_stamps + block.first_variable);
        send_cavities(block, ratio_at(odds), moved, messages, sent);
        record_moves(block, moved, signature_at(odds), links, histories, bundle_stamps, step);
        seen.moving += moved & 1;
    }
    tally_submit(seen, &state->now, room);
}
