/* Sweeps on a grid: one colour after the other takes its incoming messages from the neighbours'
 * stored beliefs, and then moves its own, with the inertia of ladder.cl.
 *
 * A change below step.threshold is not made. A site that makes none wakes nobody, so the work
 * follows what still moves, and visiting a site that could have slept changes nothing. */

#define SWEEP_ARGUMENTS global float *beliefs, global float *anchors, global float *ladder

KERNEL grid_reset_beliefs(GRID_ARGUMENTS, SWEEP_ARGUMENTS) {
    DECLARE_DRAFT(work);
    const grid g = GRID;
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        const floatv signature = reset_belief(g, beliefs, anchors, here, work);
        for (uint plane = 0; plane < LADDER_PLANES; plane++)
            set_own(ladder, LADDER_PLANES, plane, here,
                    plane == SIGNATURE || plane == WINDOW_START ? signature : (floatv)0);
    }
}

KERNEL grid_visit(GRID_ARGUMENTS, STATE state, bp_step step, global uint *stamps, SWEEP_ARGUMENTS) {
    DECLARE_DRAFT(candidate);
    local uint room[4];
    const grid g = GRID;
    const span rows = rows_of(layout, state);
    const uint colour = step.pass;
    tally seen = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, colour, colour) {
        if (!is_awake(stamps, here, step))
            continue;
        fetch_ahead(layout, model, MODEL_PLANES, here);
        fetch_ahead(layout, messages, SIDES * VALUES, here);
        maskv changed = NONE;
        intv degree = 0;
        EACH_SIDE for (uint side = 0; side < SIDES; side++) {
            const maskv present = has_neighbour(layout, here, side);
            propose_from_beliefs(g, beliefs, here, side, candidate);
            tally_residual(&seen, measured(g, here, side, candidate, false), step);
            const maskv chosen = present & differs(g, here, side, candidate, step.threshold) &
                                 survives_drop(message_number(layout, here, side), step, state);
            commit_message(g, messages, here, side, candidate, chosen, step);
            seen.updates += chosen & 1;
            changed |= chosen;
            degree += present & 1;
        }

        const floatv rung = own(ladder, LADDER_PLANES, RUNG, here);
        const floatv inertia = rung_inertia(rung, step) * larger(0.5f * to_floatv(degree) - 1, 0);
        floatv signature;
        const maskv moved = move_belief(g, beliefs, anchors, here, candidate, changed, inertia,
                                        rung_anchor_rate(rung), step.threshold, &signature);
        if (!some(moved))
            continue;
        seen.moving += moved & 1;
        if (step.inertia < 0) {
            const floatv before = own(ladder, LADDER_PLANES, SIGNATURE, here);
            signature = moved ? signature : before;
            set_own(ladder, LADDER_PLANES, SIGNATURE, here, signature);
            set_own(ladder, LADDER_PLANES, PATH, here,
                    own(ladder, LADDER_PLANES, PATH, here) + fabs(signature - before));
        }
        wake(stamps, here.site, step.iteration + 1);
        wake_neighbours(layout, stamps, here, moved, step.iteration + colour);
    }
    tally_submit(seen, &state->now, room);
}

/* Ends a window, in two launches: find the sites that oscillate, then raise them and their
 * neighbours by one rung. */
KERNEL grid_find_restless(grid_layout layout, STATE state, bp_step step, global float *ladder,
                          global float *restless) {
    const span rows = rows_of(layout, state);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        const floatv signature = own(ladder, LADDER_PLANES, SIGNATURE, here);
        const maskv found = oscillates(signature, own(ladder, LADDER_PLANES, WINDOW_START, here),
                                       own(ladder, LADDER_PLANES, PATH, here), step);
        set_own(restless, 1, 0, here, found ? (floatv)1 : (floatv)0);
        set_own(ladder, LADDER_PLANES, WINDOW_START, here, signature);
        set_own(ladder, LADDER_PLANES, PATH, here, 0);
    }
}

KERNEL grid_climb(grid_layout layout, STATE state, bp_step step, global float *ladder,
                  global const float *restless) {
    const span rows = rows_of(layout, state);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        floatv raise = own(restless, 1, 0, here);
#pragma unroll
        for (uint side = 0; side < SIDES; side++)
            raise = larger(raise, beside(layout, restless, 1, 0, here, side));
        if (!some(raise > 0))
            continue;
        const floatv rung = smaller(own(ladder, LADDER_PLANES, RUNG, here) + raise, TOP_RUNG);
        set_own(ladder, LADDER_PLANES, RUNG, here, rung);
        if (some(rung == TOP_RUNG))
            state->at_top = 1;
    }
}
