/* What only a K-state grid needs: a start from a coarser grid, a short check, and labels from
 * min-sum messages. */
/* Interface 6 */
#include "grid_basics.cl"

/* Adds the unaries of a fine line to those of their blocks. A block's two sites there have one
 * index, in the two colours. Past the line's end they are padding or margin, and add nothing. */
INLINE void add_fine_line(grid_layout fine, global const float *fine_model, uint line, place here,
                          scratch_row sums) {
    /* Not dead, so that a block with no common state still has a best one. */
    const float prohibitive = -1e21f;
    const uint index = 2 * here.index + here.parity, run = min(WIDTH, BP_STRIP / 2);
    global const float *sites[2][2]; /* by colour, for a run of lanes and for the next strip's */
#pragma unroll
    for (uint i = 0; i < 4; i++)
        sites[i % 2][i / 2] =
            fine_model +
            at(line_start(fine, line, i % 2) + index + i / 2 * BP_STRIP, MODEL_PLANES, UNARY);
    EACH_STATE(k) {
        floatv both[2];
#pragma unroll
        for (uint i = 0; i < 2 * WIDTH; i++)
            LANE_OF(float, both[i / WIDTH], i % WIDTH) =
                sites[i / WIDTH][i % WIDTH / run][(size_t)k * BP_STRIP + i % run * 2];
        VALUE(sums, k) += larger(both[0], prohibitive) + larger(both[1], prohibitive);
    }
}

/* As grid_pack, for a coarser grid. Each of its sites is a block of the `fine` one, with sides
 * of 2. */
KERNEL grid_coarsen(grid_layout layout, global float *model, grid_layout fine,
                    global const float *fine_model, global const float *edges) {
    DECLARE_SCRATCH(sums);
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        EACH_STATE(k) VALUE(sums, k) = 0;
        for (uint i = 0; i < (VOLUME ? 4 : 2); i++) {
            const uint slice = 2 * here.slice + i / 2, row = 2 * here.row + i % 2;
            if (slice < fine.depth && row < fine.rows)
                add_fine_line(fine, fine_model, slice * fine.rows + row - fine.first_line, here,
                              sums);
        }
        shift_to_zero(sums);
        EACH_STATE(k) set_own(model, MODEL_PLANES, UNARY + k, here, VALUE(sums, k));
        pack_edges(layout, model, edges, here);
    }
}

/* Each site takes the messages of the block that it belongs to. */
KERNEL grid_refine(GRID_ARGUMENTS, grid_layout coarse, global const float *coarse_messages) {
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        uint block[2]; /* of the first two lanes; the next of each colour lie beside them */
#pragma unroll
        for (uint i = 0; i < 2; i++) {
            const uint slice = here.slice / 2, row = here.row / 2,
                       column = min(here.index + i, coarse.cols - 1);
            block[i] = line_start(coarse, slice * coarse.rows + row - coarse.first_line,
                                  (slice + row + column) & 1) +
                       column / 2;
        }
        for (uint plane = MEMBER; plane < SIDES * STATES; plane += TEAM) {
            floatv value;
#pragma unroll
            for (uint i = 0; i < WIDTH; i++)
                LANE_OF(float, value, i) =
                    coarse_messages[at(block[i % 2], SIDES * STATES, plane) + i / 2];
            set_own(messages, SIDES * STATES, plane, here,
                    has_neighbour(layout, here, plane / STATES) ? value : (floatv)0);
        }
    }
}

/* The residual, wherever it may be above the tolerance. Elsewhere a CPU may give 0 instead. */
INLINE floatv large_residual(grid g, place here, uint side, scratch_row candidate, bp_step step) {
    if (MAX_PRODUCT && GROUP == 1 &&
        !some(change_in_costs(g, here, side, candidate, step.tolerance) > step.tolerance))
        return 0;
    return measured(g, here, side, candidate);
}

INLINE void count_large(grid g, place here, scratch_row candidate, bp_step step, tally *seen,
                        global float *by_site) {
    const intv before = seen->unconverged;
    for (uint side = 0; side < SIDES; side++) {
        propose(g, here, side, candidate);
        tally_residual(seen, large_residual(g, here, side, candidate, step), step);
    }
    to_model(by_site, variable_of(g.layout, here), 2, inside(g.layout, here),
             to_floatv(seen->unconverged - before));
    wait_for_team(); /* as in grid_read_out() */
}

/* The first test of grid_check alone. If any message fails that, the others have nothing to add. */
KERNEL grid_count_large(GRID_ARGUMENTS, bp_step step, global bp_findings *found,
                        global float *by_site) {
    DECLARE_SCRATCH(candidate);
    local uint room[4];
    const span rows = all_rows(layout);
    tally seen = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        count_large((grid)GRID, here, candidate, step, &seen, by_site);
    }
    seen.moving = seen.unconverged;
    submit_sites(seen, &found->messages, room);
}

#if MAX_PRODUCT
/* Labels the sites of one pass: by their beliefs, or `given` their neighbours' labels. Only the
 * second kind can never lower the score. `ties` counts beliefs with no single best state. */
KERNEL grid_label(GRID_ARGUMENTS, global float *labels, uint pass, uint given,
                  global bp_tally *ties) {
    DECLARE_SCRATCH(work);
    local uint room[4];
    const grid g = GRID;
    const span rows = all_rows(layout);
    tally seen = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, pass & 1, pass & 1) {
        if (pass_of(here.row, here.colour) != pass)
            continue;
        floatv top = DEAD_STATE, second = DEAD_STATE, best = 0, weights[SIDES], others[SIDES];
#pragma unroll
        for (uint side = 0; side < SIDES; side++) {
            weights[side] = edge_beside(g, MODEL_PLANES, here, side);
            others[side] = beside(layout, labels, 1, 0, here, side);
        }
        EACH_STATE(k) {
            floatv score =
                given ? own(model, MODEL_PLANES, UNARY + k, here) : plain_belief(g, here, k);
#pragma unroll
            for (uint side = 0; side < SIDES; side++)
                if (given)
                    score += is_forward(side)
                                 ? edge_score(layout, table, weights[side], k, others[side])
                                 : edge_score(layout, table, weights[side], others[side], k);
            best = score > top ? (floatv)k : best;
            second = larger(second, smaller(top, score));
            top = larger(top, score);
        }
        if (TEAM > 1) {
            const floatv own_top = top;
            top = team_max(work, own_top);
            best = team_best(work, own_top, top, best);
            second = team_max(work, best >= FIRST_STATE && best < END_STATE ? second : own_top);
        }
        set_own(labels, 1, 0, here, best);
        if (!given)
            seen.moving += inside(layout, here) & (top - second < 1e-3f) & 1;
    }
    submit_sites(seen, ties, room);
}

/* Each site's label, and its part of the score, which the host adds up in double precision. */
KERNEL grid_score(GRID_ARGUMENTS, global const float *labels, global float *terms) {
    const grid g = GRID;
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        if (MEMBER > 0)
            continue;
        const floatv label = own(labels, 1, 0, here);
        floatv score;
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            LANE_OF(float, score, i) =
                model[at(here.site + i, MODEL_PLANES, UNARY + (uint)LANE_OF(float, label, i))];
#pragma unroll
        for (uint side = 1; side < SIDES; side += 2)
            score += edge_score(layout, table, edge_beside(g, MODEL_PLANES, here, side), label,
                                beside(layout, labels, 1, 0, here, side));
        to_model(terms, variable_of(layout, here), 2, inside(layout, here), score);
        to_model(terms + 1, variable_of(layout, here), 2, inside(layout, here), label);
    }
}
#endif
