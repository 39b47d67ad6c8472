/* Sweeps on a grid: one colour after the other takes its incoming messages from the neighbours'
 * stored beliefs, and then moves its own, with the inertia of inertia.cl.
 *
 * A change below step.threshold is not made. A site that makes none wakes nobody, so the work
 * follows what still moves, and visiting a site that could have slept changes nothing. */
/* Interface 6 */
#include "grid_active.cl"
#include "inertia.cl"

/* Only `auto` has the last three. A visit reads a site's history; its window is for the ends of
 * windows. An anchor that follows at once is the belief itself, and is not stored. */
#define SWEEP_ARGUMENTS                                                                            \
    global float *beliefs, global float *anchors, global float *histories, global float *windows

enum { SITE_LEVEL, SITE_PATH, SITE_PLANES };
enum { WINDOW_SIGNATURE, WINDOW_OSCILLATES, WINDOW_PLANES };

/* A CPU passes over a sleeping line at one look, by the stamp of the line's margin. */
INLINE uint margin_of(grid_layout layout, uint line, uint colour) {
    return line_start(layout, line, colour) - BP_STRIP;
}

INLINE void wake_lines(grid_layout layout, global uint *stamps, place start, bp_step step) {
    wake(stamps, start.site - BP_STRIP, step.iteration + 1);
#pragma unroll
    for (uint side = 0; side < SIDES; side++)
        wake(stamps, start.site + sites_to(layout, start, side) - BP_STRIP,
             next_turn(start, side, step));
}

/* Strips that wake alone are scattered, so a CPU asks a line ahead for what a visit reads. */
INLINE void fetch_visit(grid g, place here, bp_step step, global const float *beliefs,
                        global const float *histories) {
    const site_number pitch = g.layout.pitch, site = here.site + 2 * pitch,
                      level = here.colour ? site - pitch : site + pitch, below = level + 2 * pitch;
    if (step.adaptive)
        fetch_strip(histories, SITE_PLANES, site, SOON);
    if (VALUES > 1) /* the loops over states fetch for themselves */
        return;
    fetch_strip(g.messages, SIDES * VALUES, site, SOON);
    fetch_strip(g.model, MODEL_PLANES, site, SOON);
    fetch_strip(beliefs, VALUES, site, SOON);
    fetch_strip(g.model, MODEL_PLANES, level, SOON);
    fetch_strip(g.messages, SIDES * VALUES, below, SOON);
    fetch_strip(beliefs, VALUES, below, SOON);
}

/* Returns the lanes in which the message has changed. */
INLINE maskv take(grid g, global float *messages, place here, uint side, scratch_row candidate,
                  tally *seen, const STATE state, bp_step step) {
#if MAX_PRODUCT
    const floatv change = change_in_costs(g, here, side, candidate, step.threshold);
    tally_residual(seen, smaller(change, 1), step);
    if (!any_needs(change > step.threshold)) /* most messages come to a full stop */
        return NONE;
#else
    const floatv change = change_of(g, here, side, candidate);
    tally_residual(seen, measured(g, here, side, candidate), step);
#endif
    const maskv chosen = may_change(g.layout, here, side) &
                         exceeds(g, here, side, change, step.threshold) &
                         survives(g.layout, here, side, step, state);
    commit_message(g, messages, here, side, candidate, chosen, step);
    seen->updates += chosen & 1;
    return chosen;
}

INLINE maskv receive(grid g, global float *messages, global const float *beliefs, place here,
                     scratch_row work, tally *seen, const STATE state, bp_step step) {
    maskv changed = NONE;
    EACH_BATCH(first) {
        EACH_OF_BATCH(i) propose_from_beliefs(g, beliefs, here, first + i, work + i);
        EACH_OF_BATCH(i) changed |= take(g, messages, here, first + i, work + i, seen, state, step);
    }
    return changed;
}

/* Returns the lanes whose belief has moved. */
INLINE maskv believe(grid g, place here, scratch_row work, maskv changed, bp_step step,
                     SWEEP_ARGUMENTS) {
    if (!step.adaptive && step.inertia == 0) {
        renew_belief(g, beliefs, here, work, changed);
        return changed;
    }
    const floatv level = step.adaptive ? own(histories, SITE_PLANES, SITE_LEVEL, here) : 0,
                 excess = larger(0.5f * to_floatv(degree_of(g.layout, here)) - 1, 0),
                 inertia = inertia_at(level, step) * excess;
    const inertia_terms held = {inertia / (1 + inertia), anchor_rate_at(level),
                                level > FULL_INERTIA_LEVEL};
    floatv stride;
    const maskv moved =
        move_belief(g, beliefs, anchors, here, work, changed, held, step.threshold, &stride);
    if (step.adaptive && MEMBER == 0)
        *own_address(histories, SITE_PLANES, SITE_PATH, here) += moved ? stride : (floatv)0;
    return moved;
}

/* Visits up to LISTED places. Returns whether it woke any. */
INLINE bool visit(grid g, global float *messages, place first, scratch_row work, tally *seen,
                  const STATE state, bp_step step, bool stamping, global uint *stamps,
                  SWEEP_ARGUMENTS) {
    uint list[LISTED];
    maskv moved[LISTED];
    const uint count = list_awake(g.layout, stamps, first, step, list);
    for (uint i = 0; i < LISTED && i < count; i++) {
        const place here = place_on(first, list[i]);
        fetch_visit(g, here, step, beliefs, histories);
        moved[i] = receive(g, messages, beliefs, here, work, seen, state, step);
    }
    for (uint i = 0; i < LISTED && i < count; i++) {
        moved[i] = believe(g, place_on(first, list[i]), work, moved[i], step, beliefs, anchors,
                           histories, windows);
        seen->moving += moved[i] & 1;
    }
    bool woke = false;
    for (uint i = 0; stamping && i < LISTED && i < count; i++) {
        if (!some(moved[i]))
            continue;
        wake(stamps, first.site + list[i], step.iteration + 1);
        wake_neighbours(g.layout, stamps, place_on(first, list[i]), moved[i], step);
        woke = true;
    }
    return woke;
}

KERNEL grid_visit(GRID_ARGUMENTS, bp_step given, global uint *stamps, SWEEP_ARGUMENTS) {
    DECLARE_SCRATCH(work);
    local uint room[4];
    const grid g = GRID;
    const span rows = rows_of(layout, state);
    bp_step step = step_after(state, given);
    const bool stamping = leaves_stamps(state, step);
    tally seen = EMPTY_TALLY;
    for (uint index = 2 * rows.first; index < 2 * rows.end; index++) {
        const turn now = turn_at(layout, rows, given.pass, index);
        const uint line = line_of(layout, now.job.first), colour = now.launch & 1;
        step.pass = now.launch;
        if (now.job.first == now.job.end ||
            pass_of(layout.first_line + line, colour) != step.pass ||
            (GROUP == 1 && !layout.lines.on_border &&
             !is_awake(stamps, margin_of(layout, line, colour), step)))
            continue;
        bool woke = false;
        FOR_EACH_RUN(first, LISTED, layout, now.job, colour, colour) {
            woke |= visit(g, messages, first, work, &seen, state, step, stamping, stamps, beliefs,
                          anchors, histories, windows);
        }
        if (GROUP == 1 && woke)
            wake_lines(layout, stamps, place_at(layout, line, colour, 0), step);
    }
    submit_sites(seen, &state->now, room);
}

INLINE void find_oscillating(place here, STATE state, bp_step step, SWEEP_ARGUMENTS) {
    const floatv signature = signature_of(beliefs, here);
    const maskv found = end_window(signature, own(windows, WINDOW_PLANES, WINDOW_SIGNATURE, here),
                                   own(histories, SITE_PLANES, SITE_PATH, here), step, state);
    set_own(windows, WINDOW_PLANES, WINDOW_OSCILLATES, here, found ? (floatv)1 : (floatv)0);
    set_own(windows, WINDOW_PLANES, WINDOW_SIGNATURE, here, signature);
    set_own(histories, SITE_PLANES, SITE_PATH, here, 0);
}

INLINE void raise_level(grid_layout layout, place here, STATE state, SWEEP_ARGUMENTS) {
    floatv raise = own(windows, WINDOW_PLANES, WINDOW_OSCILLATES, here);
#pragma unroll
    for (uint side = 0; side < SIDES; side++)
        raise = has_neighbour(layout, here, side)
                    ? larger(raise,
                             beside(layout, windows, WINDOW_PLANES, WINDOW_OSCILLATES, here, side))
                    : raise;
    if (!some(raise > 0))
        return;
    const floatv before = own(histories, SITE_PLANES, SITE_LEVEL, here),
                 level = smaller(before + raise, TOP_LEVEL);
    set_own(histories, SITE_PLANES, SITE_LEVEL, here, level);
    if (some(level > FULL_INERTIA_LEVEL))
        set_anchor(beliefs, anchors, here, before <= FULL_INERTIA_LEVEL);
    if (some(level >= FRUSTRATED_LEVEL))
        state->frustrated = 1;
}

INLINE void begin_history(grid g, place here, scratch_row work, bp_step step, SWEEP_ARGUMENTS) {
    renew_belief(g, beliefs, here, work, ALL);
    if (TEAM > 1)
        wait_for_group();
    if (!step.adaptive || MEMBER > 0)
        return;
    set_own(histories, SITE_PLANES, SITE_LEVEL, here, 0);
    set_own(histories, SITE_PLANES, SITE_PATH, here, 0);
    set_own(windows, WINDOW_PLANES, WINDOW_SIGNATURE, here, signature_of(beliefs, here));
}

/* Begins the first window, with the beliefs. Or ends one, in two launches: find the sites that
 * oscillate, then raise them and their neighbours by one level. A strip that has slept through two
 * windows has nothing to record. A team leaves all of that to its first member. */
KERNEL grid_window(GRID_ARGUMENTS, bp_step step, global const uint *stamps, SWEEP_ARGUMENTS,
                   uint stage) {
    DECLARE_SCRATCH(work);
    const grid g = GRID;
    const span rows = rows_of(layout, state);
    const int since = (int)step.iteration - (stage == WINDOW_RAISE ? 1 : 2) * BP_WINDOW;
    const bool all = was_crowded(state, since - 1);
    FOR_EACH_PLACE(here, layout, rows, 0, 1) {
        if (stage == WINDOW_BEGIN)
            begin_history(g, here, work, step, beliefs, anchors, histories, windows);
        else if (MEMBER > 0 || !(all || woken_since(stamps, here.site, since)))
            continue;
        else if (stage == WINDOW_FIND)
            find_oscillating(here, state, step, beliefs, anchors, histories, windows);
        else
            raise_level(layout, here, state, beliefs, anchors, histories, windows);
    }
}
