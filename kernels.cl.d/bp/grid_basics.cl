/* The kernels that a grid needs under any schedule. */
/* Interface 3 */

KERNEL grid_pack(grid_layout layout, global float *model, global const float *unaries,
                 global const float *edges) {
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        pack_unary(layout, model, unaries, here);
        for (uint side = 1; side < SIDES; side += 2)
            set_own(model, MODEL_PLANES, EDGES + side / 2, here,
                    edge_value(given_edge(layout, edges, here, side), layout));
    }
}

KERNEL grid_start(GRID_ARGUMENTS, bp_start start) {
    DECLARE_SCRATCH(message);
    const grid g = GRID;
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        for (uint side = 0; side < SIDES; side++) {
            start_message(g, here, side, start, message);
            put_message(messages, here, side, message);
        }
    }
}

/* The tests of every message and belief, from the messages alone. `by_site` gets two counts for
 * each site: of large residuals, and of all failures. */
KERNEL grid_check(GRID_ARGUMENTS, bp_step step, global bp_findings *found, global float *proposed,
                  global float *by_site) {
    DECLARE_SCRATCH(candidate);
    local uint room[2][4];
    const grid g = GRID;
    const span rows = all_rows(layout);
    tally seen = EMPTY_TALLY, together = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        const intv large_before = seen.unconverged,
                   failed_before = seen.moving + together.unconverged;
        EACH_SIDE for (uint side = 0; side < SIDES; side++) {
            propose(g, here, side, candidate);
            tally_residual(&seen, measured(g, here, side, candidate, false), step);
            seen.moving += !(measured(g, here, side, candidate, true) <= step.tolerance) & 1;
            add_candidate(g, here, side, candidate, proposed);
        }
        const floatv move = joint_move(g, here, candidate, proposed);
        tally_residual(&together, inside(layout, here) ? move : (floatv)0, step);
        const intv large = seen.unconverged - large_before,
                   failed = seen.moving + together.unconverged - failed_before;
        to_model(by_site, variable_of(layout, here), 2, inside(layout, here), to_floatv(large));
        to_model(by_site + 1, variable_of(layout, here), 2, inside(layout, here),
                 to_floatv(failed));
    }
    tally_submit(seen, &found->messages, room[0]);
    tally_submit(together, &found->beliefs, room[1]);
}

/* Logs of the messages, a row for each, by number. */
KERNEL grid_export(GRID_ARGUMENTS, global float *out) {
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        for (uint side = 0; side < SIDES; side++)
            for (uint k = 0; k < STATES; k++)
                to_model(
                    out + k, message_number(layout, here, side), STATES,
                    has_neighbour(layout, here, side),
                    log_value(own(messages, SIDES * VALUES, side * VALUES + k % VALUES, here), k));
    }
}

#if !MAX_PRODUCT
KERNEL grid_marginals(GRID_ARGUMENTS, global float *marginals) {
    DECLARE_SCRATCH(work);
    const grid g = GRID;
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        write_marginals(g, here, work, marginals);
    }
}

/* Two terms a site, which the host adds up in double precision. */
KERNEL grid_bethe(GRID_ARGUMENTS, global const float *unaries, global const float *edges,
                  global float *terms) {
    DECLARE_SCRATCH(work);
    const grid g = GRID;
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        const intv variable = variable_of(layout, here);
        floatv log_weight = 0;
        const floatv log_z = bethe_terms(g, here, work, unaries, edges, &log_weight);
        to_model(terms, variable, 2, inside(layout, here), log_z);
        to_model(terms + 1, variable, 2, inside(layout, here), log_weight);
    }
}
#endif
