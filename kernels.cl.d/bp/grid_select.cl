/* Schedules that choose messages by their residuals, on a grid. One launch measures, and the next
 * commits those that selected() and random drop let through, in place.
 *
 * A strip sleeps while it has no unconverged message and no neighbour changes. What it measured
 * last is then still true, so the active set changes no result. */
/* Interface 3 */

KERNEL grid_measure(GRID_ARGUMENTS, STATE state, bp_step step, global const uint *stamps,
                    global float *restrict candidates, global float *restrict largest) {
    DECLARE_SCRATCH(candidate);
    local uint room[4];
    const grid g = GRID;
    const span rows = rows_of(layout, state);
    tally seen = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        if (!is_awake(stamps, here.site, step))
            continue;
        fetch_ahead(layout, model, MODEL_PLANES, here);
        fetch_ahead(layout, messages, SIDES * VALUES, here);
        floatv top = 0, winner = 0;
        EACH_SIDE for (uint side = 0; side < SIDES; side++) {
            propose(g, here, side, candidate);
            const floatv residual = measured(g, here, side, candidate, step.strict);
            tally_residual(&seen, residual, step);
            const maskv wins = side == 0 ? ALL : residual > top;
            top = larger(top, residual);
            winner = wins ? (floatv)side : winner;
#if LARGEST_ONLY /* only a site's largest residual can be chosen, so only its candidate is kept */
            for (uint k = 0; k < VALUES; k++)
                set_own(candidates, VALUES, k, here,
                        wins ? VALUE(candidate, k) : own(candidates, VALUES, k, here));
#else
            put_message(candidates, here, side, candidate);
#endif
        }
        set_own(largest, 2, 0, here, top);
        set_own(largest, 2, 1, here, winner);
    }
    tally_submit(seen, &state->now, room);
}

KERNEL grid_commit(GRID_ARGUMENTS, STATE state, bp_step step, global uint *stamps,
                   global const float *candidates, global const float *largest) {
    DECLARE_SCRATCH(candidate);
    local uint room[4];
    const grid g = GRID;
    const span rows = rows_of(layout, state);
    tally seen = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        if (!is_awake(stamps, here.site, step))
            continue;
        const floatv top = own(largest, 2, 0, here), winner = own(largest, 2, 1, here);
        if (SKIPS_CONVERGED && !some(top > step.tolerance))
            continue;

        intv winner_number = 0; /* where only the winner can be chosen, one draw serves the site */
#pragma unroll
        for (uint side = 0; side < SIDES; side++)
            winner_number =
                winner == (float)side ? message_number(layout, here, side) : winner_number;
        const maskv winner_survives = survives_drop(winner_number, step, state);

        floatv rival[SIDES];
        maskv leads[SIDES], leads_somewhere = NONE, changed = NONE;
#pragma unroll
        for (uint side = 0; side < SIDES; side++) {
            rival[side] = beside(layout, largest, 2, 0, here, side);
            leads[side] = has_neighbour(layout, here, side) &
                          (is_forward(side) ? top >= rival[side] : top > rival[side]);
            leads_somewhere |= leads[side];
        }
        /* A strict residual reads all of a site's messages, so all are chosen before any is
         * written. */
        maskv chosen[SIDES];
#pragma unroll
        for (uint side = 0; side < SIDES; side++) {
            const intv number = message_number(layout, here, side);
            floatv residual = top;
            if (!LARGEST_ONLY) {
                for (uint k = 0; k < VALUES; k++)
                    VALUE(candidate, k) = own(candidates, SIDES * VALUES, side * VALUES + k, here);
                residual = measured(g, here, side, candidate, step.strict);
            }
            const message_view message = {residual,
                                          residual > step.tolerance,
                                          winner == (float)side,
                                          leads[side],
                                          leads_somewhere,
                                          top,
                                          rival[side],
                                          schedule_random(number, step),
                                          number,
                                          variable_number(layout, here),
                                          -1};
            chosen[side] = has_neighbour(layout, here, side) & selected(message, step, state);
            chosen[side] &= LARGEST_ONLY ? winner_survives : survives_drop(number, step, state);
        }
#pragma unroll
        for (uint side = 0; side < SIDES; side++) {
            for (uint k = 0; k < VALUES; k++)
                VALUE(candidate, k) =
                    LARGEST_ONLY ? own(candidates, VALUES, k, here)
                                 : own(candidates, SIDES * VALUES, side * VALUES + k, here);
            commit_message(g, messages, here, side, candidate, chosen[side], step);
            seen.updates += chosen[side] & 1;
            changed |= chosen[side];
        }
        wake(stamps, here.site, step.iteration + 1);
        if (some(changed))
            wake_neighbours(layout, stamps, here, changed, step);
    }
    tally_submit(seen, &state->now, room);
}
