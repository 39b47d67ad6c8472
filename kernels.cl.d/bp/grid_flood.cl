/* Flooding on a grid: every candidate from the old messages, into a second buffer. On a binary
 * grid that moves 44 bytes a site. */
/* Interface 2 */

KERNEL grid_flood(GRID_ARGUMENTS, STATE state, bp_step step, global float *restrict next) {
    DECLARE_SCRATCH(candidate);
    local uint room[4];
    const grid g = GRID;
    const span rows = rows_of(layout, state);
    const bool plain = state->share >= 1 && step.damping == 0;
    tally seen = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        fetch_ahead(layout, model, MODEL_PLANES, here);
        fetch_ahead(layout, messages, SIDES * VALUES, here);
        if (VALUES == 1 && WIDTH > 1 && plain && !step.strict && is_interior(layout, here)) {
            /* A binary update is so short that masks and branches would be half of it. */
            EACH_SIDE for (uint side = 0; side < SIDES; side++) {
                propose(g, here, side, candidate);
                tally_residual(&seen, residual_of(g, here, side, candidate), step);
                put_message(next, here, side, candidate);
            }
            seen.updates += SIDES;
            continue;
        }
        EACH_SIDE for (uint side = 0; side < SIDES; side++) {
            propose(g, here, side, candidate);
            tally_residual(&seen, measured(g, here, side, candidate, step.strict), step);
            maskv chosen = has_neighbour(layout, here, side);
            if (plain) {
                put_message(next, here, side, candidate);
            } else {
                chosen &= survives_drop(message_number(layout, here, side), step, state);
                commit_message(g, next, here, side, candidate, chosen, step);
            }
            seen.updates += chosen & 1;
        }
    }
    tally_submit(seen, &state->now, room);
}
