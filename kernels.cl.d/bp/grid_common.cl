/* What all kernels on a grid do with a candidate, for two states or for K: measure it, and commit
 *
 *     message = old^d candidate^(1 - d),     with the damping d
 *
 * Messages lie as grid_layout.cl says. This and the files over it see them only through the
 * functions of the update, and a candidate only as a scratch_row of VALUES vectors. */
/* Interface 6 */
#include "adaptive_drop.cl"
#include "bp_common.cl"
#include "random_drop.cl"

#include UPDATE_FILE /* bp_update.cl for two states, or state_update.cl for K */

#define GRID_ARGUMENTS                                                                             \
    grid_layout layout, global const float *model, global const float *table,                      \
        global float *messages, STATE state
#define GRID                                                                                       \
    { layout, model, messages, table, state }

INLINE void put_message(global float *messages, place here, uint side, scratch_row message) {
    EACH_VALUE(k)
    set_own(messages, SIDES * VALUES, side * VALUES + k, here, VALUE(message, k));
}

/* Writes the damped candidate in the `chosen` lanes, and the old message in the others. */
INLINE void commit_message(grid g, global float *to, place here, uint side, scratch_row candidate,
                           maskv chosen, bp_step step) {
    if (DAMPS)
        damp(g, here, side, candidate, step.damping);
    const size_t first = (size_t)side * VALUES * BP_STRIP;
    EACH_VALUE(k) {
        const floatv old = own(g.messages + first, SIDES * VALUES, k, here);
        set_own(to + first, SIDES * VALUES, k, here, chosen ? VALUE(candidate, k) : old);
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

INLINE floatv measured(grid g, place here, uint side, scratch_row candidate) {
    const floatv residual = residual_of(g, here, side, candidate);
    return may_change(g.layout, here, side) ? residual : (floatv)0;
}

/* A strict residual includes the move of the target's belief. */
INLINE floatv strictly(grid g, place here, uint side, scratch_row candidate, floatv residual) {
    const floatv move = belief_move(g, here, side, candidate);
    return may_change(g.layout, here, side) ? larger(residual, move) : (floatv)0;
}

/* A CPU works on all sides of a binary site together, so that it need not wait for each division.
 * The candidate of side `first + i` is then in `work + i`. */
enum { TOGETHER = VALUES == 1 && GROUP == 1 ? SIDES : 1 };
#define EACH_BATCH(first) EACH_SIDE for (uint first = 0; first < SIDES; first += TOGETHER)
#define EACH_OF_BATCH(i) _Pragma("unroll") for (uint i = 0; i < TOGETHER; i++)

INLINE void propose_batch(grid g, place here, uint first, scratch_row work, bool strict,
                          floatv residuals[TOGETHER]) {
    EACH_OF_BATCH(i) propose(g, here, first + i, work + i);
    EACH_OF_BATCH(i) residuals[i] = measured(g, here, first + i, work + i);
    if (strict)
        EACH_OF_BATCH(i) residuals[i] = strictly(g, here, first + i, work + i, residuals[i]);
}
