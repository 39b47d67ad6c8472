/* The kernels that take the general engine's messages through the update of graph_update.cl, and
 * commit old^d candidate^(1 - d) for the damping d. Candidates lie as messages do, and residuals by
 * slot. A bundle's stamp is the last pass in which one of its cavities changed, and a variable's
 * the last in which one of its messages did. */
/* Interface 6 */
#include "adaptive_drop.cl"
#include "bp_tick.cl"
#include "random_drop.cl"

#include UPDATE_FILE /* graph_update.cl or graph_ratios.cl */

/* Works out the candidate, and returns its residual. */
INLINE floatv propose(lanes own, global const float *cavities, scratch_row candidate, bp_step step,
                      STATE state) {
    work_out(own, candidate, take_cavities(own, cavities, candidate), step, state);
    return residual_of(own, candidate);
}

/* The largest state_move() that the candidate would cause in its target's belief, which is left in
 * the spare row. */
INLINE floatv belief_move(lanes own, global const uint *targets,
                          global const graph_variable *variables, global const float *beliefs,
                          scratch_row candidate) {
    const scratch_row before = spare_of(own, candidate);
    floatv top = DEAD_STATE, total_before = 0, total_after = 0, move = 0;
#define AFTER(k) (VALUE(before, k) + log_change(own, candidate, k))
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
        VALUE(before, k) = target_belief(own, targets, variables, beliefs, k);
        top = larger(top, AFTER(k));
    }
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
        total_before += quick_exp(VALUE(before, k));
        total_after += quick_exp(AFTER(k) - top);
    }
    const floatv log_before = quick_log(total_before), log_after = quick_log(total_after);
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) move =
        larger(move, state_move(VALUE(before, k) - log_before, AFTER(k) - top - log_after));
#undef AFTER
    return own.used ? move : (floatv)0;
}

INLINE void wake_targets(lanes own, global const uint *targets, global uint *variable_stamps,
                         maskv which, bp_step step) {
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        if (LANE_OF(int, which, i))
            variable_stamps[targets[own.slot + i]] = step.clock;
}

/* Sets the starting messages, and marks in them the states that the unaries rule out. */
KERNEL graph_start(BUNDLE_ARGUMENTS, bp_step step, bp_start start, global const float *unaries) {
    DECLARE_SCRATCH(message);
    FOR_EACH_SLOT(slot, false) {
        const lanes own = lanes_at(bundles, links, tables, messages, slot);
        const scratch_row unary = spare_of(own, message);
        UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
            VALUE(message, k) = starting_value(start, load(numbers + slot), k);
            VALUE(unary, k) = target_belief(own, targets, variables, unaries, k);
        }
        start_message(own, message, unary, start.kind == START_WARM, step);
    }
}

#if SELECTIVE
/* Keeps each candidate, already damped, and its residual, for graph_choose. */
KERNEL graph_measure(BUNDLE_ARGUMENTS, bp_step step, global const uint *bundle_stamps,
                     global uint *variable_stamps, global float *candidates,
                     global float *residuals) {
    DECLARE_SCRATCH(candidate);
    local uint room[4];
    tally seen = EMPTY_TALLY;
    FOR_EACH_SLOT(slot, state->halted) {
        if (!is_awake(bundle_stamps, slot, step))
            continue;
        const lanes own = lanes_at(bundles, links, tables, messages, slot);
        floatv residual = propose(own, cavities, candidate, step, state);
        if (step.strict)
            residual = larger(residual, belief_move(own, targets, variables, beliefs, candidate));
        if (step.counting)
            tally_residual(&seen, residual, step);
        if (step.damping > 0)
            damp(own, candidate, step);
        store(residual, residuals + slot);
        UNROLL for (uint k = 0; k < STATES_OF(own); k++)
            store(VALUE(candidate, k), candidates + (own.values - messages) + k * LANES);
        wake_targets(own, targets, variable_stamps, own.used, step);
    }
    tally_submit(seen, &state->now, room);
}
#else
/* With a threshold, a message that would change by less is left alone; a hub's are not, since very
 * many small changes add up. */
INLINE maskv has_changed(lanes own, scratch_row candidate, bp_step step) {
    const bool to_hub = own.flags & BUNDLE_HUB;
    return change_of(own, candidate, !to_hub) > (to_hub ? 0 : step.threshold);
}

INLINE void commit(lanes own, scratch_row candidate, global const int *numbers,
                   global const uint *targets, global uint *variable_stamps, tally *seen,
                   const STATE state, bp_step step) {
    maskv chosen = own.used & survives_drop(load(numbers + own.slot), step, state);
    if (step.sweeping) {
        chosen &= has_changed(own, candidate, step);
        wake_targets(own, targets, variable_stamps, chosen, step);
    }
    if (step.damping > 0)
        damp(own, candidate, step);
    UNROLL for (uint k = 0; k < VALUES_OF(own); k++)
        store(chosen ? VALUE(candidate, k) : stored_value(own, k), own.values + k * LANES);
    seen->updates += chosen & 1;
}

/* Lists the slots that are awake in the run from `first`, and returns their count. */
INLINE uint list_awake(global const uint *bundle_stamps, uint first, uint end, bp_step step,
                       uint list[LISTED]) {
    uint count = 0;
    for (uint slot = first; slot < min(first + LISTED * STRIDE, end); slot += STRIDE) {
        list[LISTED > 1 ? count : 0] = slot;
        count += is_awake(bundle_stamps, slot, step);
    }
    return count;
}

/* Commits in place, for a flood or one colour of a sweep. */
KERNEL graph_update(BUNDLE_ARGUMENTS, bp_step step, global const uint *bundle_stamps,
                    global uint *variable_stamps) {
    DECLARE_SCRATCH(work);
    local uint room[4];
    const uint last_bundle = first_bundle + bundle_count - 1;
    tally seen = EMPTY_TALLY;
    FOR_EACH_RUN(first, end, LISTED, state->halted) {
        uint list[LISTED], last = 0;
        const uint count = list_awake(bundle_stamps, first, end, step, list);
        for (uint i = 0; i < LISTED && i < count; i++)
            last = take_cavities(lanes_at(bundles, links, tables, messages, list[i]), cavities,
                                 work + i * BINARY_SCRATCH);
        for (uint i = 0; i < LISTED && i < count; i++)
            work_out(lanes_at(bundles, links, tables, messages, list[i]), work + i * BINARY_SCRATCH,
                     last, step, state);
        for (uint i = 0; i < LISTED && i < count; i++) {
            const lanes own = lanes_at(bundles, links, tables, messages, list[i]);
            const scratch_row candidate = work + i * BINARY_SCRATCH;
            floatv residual = residual_of(own, candidate);
            if (step.strict)
                residual =
                    larger(residual, belief_move(own, targets, variables, beliefs, candidate));
            tally_residual(&seen, residual, step);
            prefetch_cavities(bundles + min(own.slot / LANES + LISTED + 1, last_bundle), links,
                              cavities);
            commit(own, candidate, numbers, targets, variable_stamps, &seen, state, step);
        }
    }
    tally_submit(seen, &state->now, room);
}

#if !RATIOS
/* Moves each message on by a `share` of its way from the `earlier` one, which it then replaces. */
KERNEL graph_extrapolate(BUNDLE_ARGUMENTS, bp_step step, float share, global float *earlier) {
    DECLARE_SCRATCH(message);
    FOR_EACH_SLOT(slot, false) {
        const lanes own = lanes_at(bundles, links, tables, messages, slot);
        global float *before = earlier + (own.values - messages);
        UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
            VALUE(message, k) =
                old_value(own, k) + share * (old_value(own, k) - load(before + k * LANES));
            store(old_value(own, k), before + k * LANES);
        }
        const maskv moves = own.used & has_changed(own, message, step);
        normalise(own, message, spare_of(own, message), step.log_floor);
        UNROLL for (uint k = 0; k < STATES_OF(own); k++)
            store(moves ? VALUE(message, k) : old_value(own, k), own.values + k * LANES);
    }
}
#endif
#endif

/* The tests of every message, which also keeps its candidate for graph_compare. The beliefs and
 * cavities must be the plain ones. */
KERNEL graph_check(BUNDLE_ARGUMENTS, bp_step step, global bp_findings *found,
                   global float *candidates, global float *residuals, global float *failures) {
    const float negligible = -20; /* in a belief's logs */
    DECLARE_SCRATCH(candidate);
    local uint room[4];
    tally seen = EMPTY_TALLY;
    maskv floor_binds = NONE;
    FOR_EACH_SLOT(slot, false) {
        const lanes own = lanes_at(bundles, links, tables, messages, slot);
        const floatv residual = propose(own, cavities, candidate, step, state);
        const floatv move = belief_move(own, targets, variables, beliefs, candidate);
        const intv failed = !(residual <= step.tolerance && move <= step.tolerance) & 1;
        tally_residual(&seen, residual, step);
        seen.moving += failed;
        store(residual, residuals + slot);
        store(to_floatv(failed), failures + slot);
        UNROLL for (uint k = 0; k < VALUES_OF(own); k++) {
            store(VALUE(candidate, k), candidates + (own.values - messages) + k * LANES);
            floor_binds |= own.used & (VALUE(candidate, k) == step.log_floor) &
                           (VALUE(spare_of(own, candidate), k) > negligible);
        }
    }
    if (some(floor_binds))
        found->floor_binds = true;
    tally_submit(seen, &found->messages, room);
}
