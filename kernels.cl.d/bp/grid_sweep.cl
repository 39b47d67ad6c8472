/* Sweeps on a grid: one colour after the other takes its incoming messages from the neighbours'
 * stored beliefs, and then moves its own, with the inertia of inertia.cl.
 *
 * A change below step.threshold is not made. A site that makes none wakes nobody, so the work
 * follows what still moves, and visiting a site that could have slept changes nothing. */
/* Interface 4 */

#define SWEEP_ARGUMENTS global float *beliefs, global float *anchors, global float *histories

KERNEL grid_reset_beliefs(GRID_ARGUMENTS, SWEEP_ARGUMENTS) {
    DECLARE_SCRATCH(work);
    const grid g = GRID;
    const span rows = all_rows(layout);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        const floatv signature = reset_belief(g, beliefs, anchors, here, work);
        for (uint plane = 0; plane < HISTORY_PLANES; plane++)
            set_own(histories, HISTORY_PLANES, plane, here,
                    plane == SIGNATURE || plane == WINDOW_START ? signature : (floatv)0);
    }
}

/* A CPU passes over a sleeping line at one look, by the stamp of the line's margin. */
INLINE uint margin_of(grid_layout layout, uint line, uint colour) {
    return line_start(layout, line, colour) - BP_STRIP;
}

INLINE void wake_lines(grid_layout layout, global uint *stamps, place start, bp_step step) {
    wake(stamps, start.site - BP_STRIP, step.iteration + 1);
#pragma unroll
    for (uint side = 0; side < SIDES; side++)
        wake(stamps, site_beside(layout, start, side) - BP_STRIP, next_turn(start, side, step));
}

/* Strips that wake alone are scattered, so a CPU asks a row ahead for all that a visit reads. */
INLINE void fetch_visit(grid g, uint site, uint colour, SWEEP_ARGUMENTS) {
    const uint up = 2, level = colour ? site - g.layout.pitch : site + g.layout.pitch,
               below = level + 2 * g.layout.pitch;
    fetch_strip(g.messages, SIDES * VALUES, site);
    fetch_strip(g.model, MODEL_PLANES, site);
    fetch_strip(histories, HISTORY_PLANES, site);
    fetch_strip(beliefs, VALUES, site);
    fetch_strip(anchors, VALUES, site);
    fetch_strip(g.messages, SIDES * VALUES, level);
    fetch_strip(g.model, MODEL_PLANES, level);
    fetch_strip(beliefs, VALUES, below);
    prefetch_line(g.messages + at(below, SIDES * VALUES, up * VALUES), SOON);
}

/* Returns the lanes whose belief has moved. */
INLINE maskv visit(grid g, global float *messages, place here, scratch_row candidate, tally *seen,
                   STATE state, bp_step step, SWEEP_ARGUMENTS) {
    maskv changed = NONE;
    intv degree = 0;
    EACH_SIDE for (uint side = 0; side < SIDES; side++) {
        const maskv present = has_neighbour(g.layout, here, side);
        propose_from_beliefs(g, beliefs, here, side, candidate);
        tally_residual(seen, measured(g, here, side, candidate, false), step);
        const maskv chosen = present & differs(g, here, side, candidate, step.threshold) &
                             survives_drop(message_number(g.layout, here, side), step, state);
        commit_message(g, messages, here, side, candidate, chosen, step);
        seen->updates += chosen & 1;
        changed |= chosen;
        degree += present & 1;
    }

    const floatv level = own(histories, HISTORY_PLANES, LEVEL, here);
    const floatv inertia = inertia_at(level, step) * larger(0.5f * to_floatv(degree) - 1, 0);
    floatv signature;
    const maskv moved = move_belief(g, beliefs, anchors, here, candidate, changed, inertia,
                                    anchor_rate_at(level), step.threshold, &signature);
    seen->moving += moved & 1;
    if (step.adaptive && some(moved)) {
        const floatv before = own(histories, HISTORY_PLANES, SIGNATURE, here);
        signature = moved ? signature : before;
        set_own(histories, HISTORY_PLANES, SIGNATURE, here, signature);
        set_own(histories, HISTORY_PLANES, PATH, here,
                own(histories, HISTORY_PLANES, PATH, here) + fabs(signature - before));
    }
    return moved;
}

KERNEL grid_visit(GRID_ARGUMENTS, STATE state, bp_step step, global uint *stamps, SWEEP_ARGUMENTS) {
    DECLARE_SCRATCH(candidate);
    local uint room[4];
    const grid g = GRID;
    const span rows = rows_of(layout, state);
    const uint colour = step.pass & 1;
    tally seen = EMPTY_TALLY;
    for (span job = {rows.first, rows.first + 1}; job.first < rows.end; job.first = job.end++) {
        const uint line = line_of(layout, job.first);
        if (pass_of(layout.first_line + line, colour) != step.pass ||
            (GROUP == 1 && !layout.lines.on_border &&
             !is_awake(stamps, margin_of(layout, line, colour), step)))
            continue;
        bool stirred = false;
        FOR_EACH_PLACE(here, layout, job, colour, colour) {
            const uint ahead = here.site + 2 * layout.pitch;
            if (GROUP == 1 && SIDES != 8 && is_awake(stamps, ahead, step))
                fetch_visit(g, ahead, colour, beliefs, anchors, histories);
            if (!is_awake(stamps, here.site, step))
                continue;
            const maskv moved = visit(g, messages, here, candidate, &seen, state, step, beliefs,
                                      anchors, histories);
            if (!some(moved))
                continue;
            wake(stamps, here.site, step.iteration + 1);
            wake_neighbours(layout, stamps, here, moved, step);
            stirred = true;
        }
        if (GROUP == 1 && stirred)
            wake_lines(layout, stamps, place_at(layout, line, colour, 0), step);
    }
    tally_submit(seen, &state->now, room);
}

/* Ends a window, in two launches: find the sites that oscillate, then raise them and their
 * neighbours by one level. A strip that has slept through two windows has nothing to record. */
KERNEL grid_find_restless(grid_layout layout, STATE state, bp_step step, global const uint *stamps,
                          global float *histories, global float *restless) {
    const span rows = rows_of(layout, state);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        if (!woken_since(stamps, here.site, (int)step.iteration - 2 * BP_WINDOW))
            continue;
        const floatv signature = own(histories, HISTORY_PLANES, SIGNATURE, here);
        const maskv found =
            end_window(signature, own(histories, HISTORY_PLANES, WINDOW_START, here),
                       own(histories, HISTORY_PLANES, PATH, here), step, state);
        set_own(restless, 1, 0, here, found ? (floatv)1 : (floatv)0);
        set_own(histories, HISTORY_PLANES, WINDOW_START, here, signature);
        set_own(histories, HISTORY_PLANES, PATH, here, 0);
    }
}

KERNEL grid_raise_levels(grid_layout layout, STATE state, bp_step step, global const uint *stamps,
                         global float *histories, global const float *restless) {
    const span rows = rows_of(layout, state);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        if (!woken_since(stamps, here.site, (int)step.iteration - BP_WINDOW))
            continue;
        floatv raise = own(restless, 1, 0, here);
#pragma unroll
        for (uint side = 0; side < SIDES; side++)
            raise = has_neighbour(layout, here, side)
                        ? larger(raise, beside(layout, restless, 1, 0, here, side))
                        : raise;
        if (!some(raise > 0))
            continue;
        const floatv level =
            smaller(own(histories, HISTORY_PLANES, LEVEL, here) + raise, TOP_LEVEL);
        set_own(histories, HISTORY_PLANES, LEVEL, here, level);
        if (some(level >= FRUSTRATED_LEVEL))
            state->frustrated = 1;
    }
}
