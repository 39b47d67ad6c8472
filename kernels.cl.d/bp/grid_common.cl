/* What all kernels on a grid share, written over its engine's file. */
/* Interface 2 */

#define GRID_ARGUMENTS                                                                             \
    grid_layout layout, global const float *model, global const float *table, global float *messages
#define GRID                                                                                       \
    { layout, model, messages, table }

INLINE void put_message(global float *messages, place here, uint side, scratch_row message) {
    for (uint k = 0; k < VALUES; k++)
        set_own(messages, SIDES * VALUES, side * VALUES + k, here, VALUE(message, k));
}

/* Writes the damped candidate in the `chosen` lanes, and the old message in the others. */
INLINE void commit_message(grid g, global float *to, place here, uint side, scratch_row candidate,
                           maskv chosen, bp_step step) {
    if (step.damping > 0)
        damp(g, here, side, candidate, step.damping);
    for (uint k = 0; k < VALUES; k++) {
        const floatv old = own(g.messages, SIDES * VALUES, side * VALUES + k, here);
        set_own(to, SIDES * VALUES, side * VALUES + k, here, chosen ? VALUE(candidate, k) : old);
    }
}

INLINE floatv measured(grid g, place here, uint side, scratch_row candidate, bool strict) {
    floatv residual = residual_of(g, here, side, candidate);
    if (strict)
        residual = larger(residual, belief_move(g, here, side, candidate));
    return has_neighbour(g.layout, here, side) ? residual : (floatv)0;
}
