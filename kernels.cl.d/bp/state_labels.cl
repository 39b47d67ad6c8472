/* What only a K-state grid needs: a start from a coarser grid, and labels from min-sum messages. */

/* Each site takes the messages of the 2 x 2 block that it belongs to. */
KERNEL grid_refine(GRID_ARGUMENTS, grid_layout coarse, global const float *coarse_messages) {
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        uint block[WIDTH];
#pragma unroll
        for (uint i = 0; i < WIDTH; i++) {
            const uint row = here.row / 2, column = min(here.index + i, coarse.cols - 1);
            block[i] = row_start(coarse, row, (row + column) & 1) + column / 2;
        }
        for (uint plane = 0; plane < SIDES * STATES; plane++) {
            floatv value;
#pragma unroll
            for (uint i = 0; i < WIDTH; i++)
                LANE_OF(float, value, i) = coarse_messages[at(block[i], SIDES * STATES, plane)];
            set_own(messages, SIDES * STATES, plane, here,
                    has_neighbour(layout, here, plane / STATES) ? value : (floatv)0);
        }
    }
}

#if MAX_PRODUCT
/* The log weight of an edge between this site in `state` and the neighbour's label. */
INLINE floatv edge_score(grid g, floatv weight, uint side, floatv state, floatv label) {
    floatv cost = fabs(state - label);
    if (METHOD != BY_TABLE)
        return -weight * smaller(QUADRATIC ? cost * cost : cost, g.layout.truncate);
    const floatv entry =
        side == LEFT || side == UP ? label * STATES + state : state * STATES + label;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        LANE_OF(float, cost, i) = g.table[(uint)LANE_OF(float, entry, i)];
    return -weight * cost;
}

/* Labels the sites of one colour: by their beliefs, or `given` the labels of the other colour. Only
 * the second kind can never lower the score. `ties` counts beliefs with no single best state. */
KERNEL grid_label(GRID_ARGUMENTS, global float *labels, uint colour, uint given,
                  global bp_tally *ties) {
    local uint room[4];
    const grid g = GRID;
    const span rows = all_rows(layout);
    tally seen = EMPTY_TALLY;
    FOR_EACH_PLACE(here, layout, rows, colour, colour) {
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
                    score += edge_score(g, weights[side], side, k, others[side]);
            best = score > top ? (floatv)k : best;
            second = larger(second, smaller(top, score));
            top = larger(top, score);
        }
        set_own(labels, 1, 0, here, best);
        if (!given)
            seen.moving += inside(layout, here) & (top - second < 1e-3f) & 1;
    }
    tally_submit(seen, ties, room);
}

/* Each site's label, and its part of the score, which the host adds up in double precision. */
KERNEL grid_score(GRID_ARGUMENTS, global const float *labels, global float *terms) {
    const grid g = GRID;
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        const floatv label = own(labels, 1, 0, here);
        floatv score;
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            LANE_OF(float, score, i) =
                model[at(here.site + i, MODEL_PLANES, UNARY + (uint)LANE_OF(float, label, i))];
        score += edge_score(g, edge_beside(g, MODEL_PLANES, here, RIGHT), RIGHT, label,
                            beside(layout, labels, 1, 0, here, RIGHT));
        score += edge_score(g, edge_beside(g, MODEL_PLANES, here, DOWN), DOWN, label,
                            beside(layout, labels, 1, 0, here, DOWN));
        to_model(terms, variable_of(layout, here), 2, inside(layout, here), score);
        to_model(terms + 1, variable_of(layout, here), 2, inside(layout, here), label);
    }
}
#endif
