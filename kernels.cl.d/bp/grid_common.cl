/* What all kernels on a grid share, written over its engine's file. */
/* Interface 3 */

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
    if (DAMPS)
        damp(g, here, side, candidate, step.damping);
    for (uint k = 0; k < VALUES; k++) {
        const floatv old = own(g.messages, SIDES * VALUES, side * VALUES + k, here);
        set_own(to, SIDES * VALUES, side * VALUES + k, here, chosen ? VALUE(candidate, k) : old);
    }
}

/* The lanes whose message on one side may change. An edge out of a binary grid has no weight, so
 * its ratio stays 1, and a CPU saves the test. */
INLINE maskv may_change(grid_layout layout, place here, uint side) {
    return VALUES == 1 && WIDTH > 1 ? ALL : has_neighbour(layout, here, side);
}

INLINE maskv survives(grid_layout layout, place here, uint side, bp_step step, const STATE state) {
    return DROPS ? survives_drop(message_number(layout, here, side), step, state) : ALL;
}

INLINE floatv measured(grid g, place here, uint side, scratch_row candidate, bool strict) {
    floatv residual = residual_of(g, here, side, candidate);
    if (strict)
        residual = larger(residual, belief_move(g, here, side, candidate));
    return may_change(g.layout, here, side) ? residual : (floatv)0;
}
