/* Flooding on a grid: every candidate from the old messages, into a second buffer. On a binary
 * grid that moves 44 bytes a site, if the new messages of a large grid go PAST_CACHE. */
/* Interface 3 */

KERNEL grid_flood(GRID_ARGUMENTS, STATE state, bp_step step, global float *restrict next) {
    DECLARE_SCRATCH(candidate);
    local uint room[4];
    const grid g = GRID;
    const span rows = rows_of(layout, state);
    tally seen = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        fetch_ahead(layout, model, MODEL_PLANES, here);
        fetch_ahead(layout, messages, SIDES * VALUES, here);
        EACH_SIDE for (uint side = 0; side < SIDES; side++) {
            propose(g, here, side, candidate);
            tally_residual(&seen, measured(g, here, side, candidate, step.strict), step);
            if (DAMPS || DROPS) {
                const maskv chosen =
                    has_neighbour(layout, here, side) & survives(layout, here, side, step, state);
                commit_message(g, next, here, side, candidate, chosen, step);
                seen.updates += chosen & 1;
            } else if (!PAST_CACHE) {
                put_message(next, here, side, candidate);
            } else {
                for (uint k = 0; k < VALUES; k++)
                    store_past_cache(VALUE(candidate, k),
                                     own_address(next, SIDES * VALUES, side * VALUES + k, here));
            }
        }
        if (!DAMPS && !DROPS)
            seen.updates += degree_of(layout, here);
    }
    tally_submit(seen, &state->now, room);
}
