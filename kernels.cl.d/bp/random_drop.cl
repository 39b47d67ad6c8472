/* Random drop (Sun, Hou and Wang): of the messages that a schedule has chosen, only a share is
 * updated. The share stays at 1 for `after` iterations, and then falls by `rate` in each, down to
 * `floor`. */
#include "bp_common.cl"

INLINE maskv survives_drop(intv number, bp_step step, const STATE state) {
    if (state->share >= 1)
        return ALL;
    return random_uniform(step.key + step.pass, as_uintv(number)) < state->share;
}

/* Adaptive drop. Updating fewer messages at once calms those that chase each other, and slows all
 * the rest; so the share is halved when the unconverged count stops falling, and grows again when
 * it falls. A window lasts for about the same number of updates at any share. */
INLINE void adapt_share(STATE state) {
    const float updates_a_window = 16, enough_progress = 0.92f, lowest = 0.12f, highest = 0.7f;
    state->share = fmin(state->share, highest);
    state->window_sum += (float)state->previous;
    state->window_length += 1;
    if (state->window_length * state->share < updates_a_window)
        return;
    const float mean = state->window_sum / state->window_length;
    if (state->last_mean > 0)
        state->share =
            clamp(state->share * (mean > enough_progress * state->last_mean ? 0.5f : 1.5f), lowest,
                  highest);
    state->last_mean = mean;
    state->window_sum = state->window_length = 0;
}

/* Sets the share for the iteration that comes next. */
INLINE void update_share(STATE state, bp_drop drop) {
    if (drop.kind == DROP_ADAPTIVE)
        adapt_share(state);
    if (drop.kind == DROP_FIXED && state->iteration >= drop.after)
        state->share = fmax(drop.floor, 1 - drop.rate * (float)(state->iteration + 1 - drop.after));
}
