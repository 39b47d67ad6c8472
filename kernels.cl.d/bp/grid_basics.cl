/* The kernels that a grid needs under any schedule: they pack the model's arrays into the strips of
 * grid_layout.cl, start the messages, check them, and read the answer out in the model's order. */
/* Interface 6 */
#include "bp_tick.cl"
#include "grid_common.cl"

INLINE void pack_edges(grid_layout layout, global float *model, global const float *edges,
                       place here) {
    for (uint side = 1; side < SIDES; side += 2)
        set_own(model, MODEL_PLANES, EDGES + side / 2, here,
                edge_value(given_edge(layout, edges, here, side), layout));
}

KERNEL grid_pack(grid_layout layout, global float *model, global const float *unaries,
                 global const float *edges) {
    DECLARE_SCRATCH(work);
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        pack_unary(layout, model, unaries, here, work);
        pack_edges(layout, model, edges, here);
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

INLINE void check(grid g, place here, scratch_row candidate, bp_step step, tally *seen,
                  tally *together, global float *proposed, global float *by_site) {
    const intv large_before = seen->unconverged,
               failed_before = seen->moving + together->unconverged;
    const maskv present = inside(g.layout, here);
    fetch_ahead(g.layout, g.model, MODEL_PLANES, here);
    fetch_ahead(g.layout, g.messages, SIDES * VALUES, here);
    EACH_SIDE for (uint side = 0; side < SIDES; side++) {
        propose(g, here, side, candidate);
        const floatv residual = measured(g, here, side, candidate),
                     worst = strictly(g, here, side, candidate, residual);
        tally_residual(seen, residual, step);
        seen->moving += !(worst <= step.tolerance) & 1;
        add_candidate(g, here, side, candidate, proposed);
    }
    const floatv move = joint_move(g, here, candidate, proposed);
    tally_residual(together, present ? move : (floatv)0, step);
    pairs_to_line(g.layout, by_site, here, to_floatv(seen->unconverged - large_before),
                  to_floatv(seen->moving + together->unconverged - failed_before));
}

/* The tests of every message and belief, from the messages alone. `by_site` gets two counts for
 * each site: of large residuals, and of all failures. */
KERNEL grid_check(GRID_ARGUMENTS, bp_step step, global bp_findings *found, global float *proposed,
                  global float *by_site) {
    DECLARE_SCRATCH(candidate);
    local uint room[2][4];
    const span rows = all_rows(layout);
    tally seen = EMPTY_TALLY, together = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        check((grid)GRID, here, candidate, step, &seen, &together, proposed, by_site);
    }
    submit_sites(seen, &found->messages, room[0]);
    submit_sites(together, &found->beliefs, room[1]);
}

#if !MAX_PRODUCT
/* Two terms a site, which the host adds up in double precision; or else its marginals. */
KERNEL grid_read_out(GRID_ARGUMENTS, global const float *unaries, global const float *edges,
                     global float *out, uint marginals) {
    DECLARE_SCRATCH(work);
    const grid g = GRID;
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        if (marginals || BY_RULE) {
            write_marginals(g, here, work, out);
            continue;
        }
        floatv log_weight = 0;
        const floatv log_z = bethe_terms(g, here, work, unaries, edges, &log_weight);
        pairs_to_line(layout, out, here, log_z, log_weight);
        wait_for_team(); /* else PoCL 3.1 has the padding write too, over the next line's sites */
    }
}
#endif
