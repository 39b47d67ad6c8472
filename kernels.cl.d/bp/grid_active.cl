/* A grid's active set. A strip is awake in iteration t if its stamp is t. Odd and even iterations
 * have their own stamps, so that no launch reads what it writes, and none needs clearing.
 *
 * Visiting a strip that could have slept changes nothing. So while most messages move, the stamps
 * need be neither read nor written. */
/* Interface 6 */
#include "grid_common.cl"

INLINE site_number stamp_of(site_number site, uint iteration) {
    return site / BP_STRIP * 2 + (iteration & 1);
}

INLINE bool was_crowded(const STATE state, int since) {
    return state->last_crowd > 0 && (int)state->last_crowd >= since;
}

/* Whether an iteration must leave stamps for the next. */
INLINE bool leaves_stamps(const STATE state, bp_step step) {
    return !was_crowded(state, step.iteration);
}

/* The step goes everywhere if the last iteration left none. A kernel must not change its own
 * argument to that: on PoCL a group's work-items share it. */
INLINE bp_step step_after(const STATE state, bp_step step) {
    step.everywhere |= was_crowded(state, step.iteration - 1);
    return step;
}

INLINE bool is_awake(global const uint *stamps, site_number site, bp_step step) {
    return step.everywhere || stamps[stamp_of(site, step.iteration)] == step.iteration;
}

/* A CPU lists the strips of a line that are awake, since a branch on each would be mispredicted.
 * It then takes them through one step after another, each short enough for strips to overlap. */
enum { LISTED = GROUP == 1 && VALUES == 1 ? 32 : 1 };

/* Lists how far each lies from `first`, and returns their count. */
INLINE uint list_awake(grid_layout layout, global const uint *stamps, place first, bp_step step,
                       uint list[LISTED]) {
    uint count = 0;
    for (uint on = 0; on < LISTED * WIDTH && (on == 0 || 2 * (first.index + on) < layout.cols);
         on += WIDTH) {
        list[LISTED > 1 ? count : 0] = on;
        count += is_awake(stamps, first.site + on, step);
    }
    return count;
}

/* Whether the strip has been woken since an iteration. */
INLINE bool woken_since(global const uint *stamps, site_number site, int iteration) {
    return (int)max(stamps[stamp_of(site, 0)], stamps[stamp_of(site, 1)]) >= iteration;
}

INLINE void wake(global uint *stamps, site_number site, uint iteration) {
    stamps[stamp_of(site, iteration)] = iteration;
}

/* When the neighbours on one side have their next turn. */
INLINE uint next_turn(place here, uint side, bp_step step) {
    const uint pass = pass_of(here.row + row_step(side), colour_beside(here.colour, side));
    return step.iteration + (!step.sweeping || pass < step.pass);
}

/* Sides to the left share their lines with those to the right. */
INLINE void wake_neighbours(grid_layout layout, global uint *stamps, place here, maskv changed,
                            bp_step step) {
    /* The lane at one end has a neighbour one site on. A branch on it would be mispredicted. */
    const long further = here.parity ? (LANE_OF(int, changed, WIDTH - 1) & 1) * WIDTH
                                     : -(LANE_OF(int, changed, 0) & 1);
#pragma unroll
    for (uint side = 0; side < SIDES; side++) {
        const site_number site = here.site + sites_to(layout, here, side);
        const uint due = next_turn(here, side, step);
        if (col_step(side) >= 0)
            wake(stamps, site, due);
        if (col_step(side) > 0 && (WIDTH > 1 || (site + further) / BP_STRIP != site / BP_STRIP))
            wake(stamps, site + further, due);
    }
}
