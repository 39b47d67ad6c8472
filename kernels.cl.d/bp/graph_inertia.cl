/* Ends a window of the general engine's sweeps, in two launches: find the variables that oscillate,
 * as inertia.cl defines it, then raise them and their neighbours by one level. `histories` is
 * [variable][HISTORY_PLANES]. */
/* Interface 6 */
#include "graph_beliefs.cl"

KERNEL graph_find_oscillating(EDGE_ARGUMENTS, STATE state, bp_step step, global float *histories,
                              global uint *oscillating) {
    FOR_EACH_VARIABLE(index, state->halted) {
        global float *own = histories + (size_t)index * HISTORY_PLANES;
        oscillating[index] = end_window(own[SIGNATURE], own[WINDOW_START], own[PATH], step, state);
        own[WINDOW_START] = own[SIGNATURE];
        own[PATH] = 0;
    }
}

KERNEL graph_raise_levels(EDGE_ARGUMENTS, STATE state, bp_step step, global float *histories,
                          global const uint *oscillating) {
    FOR_EACH_VARIABLE(index, state->halted) {
        const graph_variable v = variables[index];
        const uint end = peers_from(first_peer, v.first_edge + v.degree);
        uint raise = oscillating[index];
        for (uint p = peers_from(first_peer, v.first_edge); !raise && p < end; p++)
            raise = oscillating[targets[peers[p]]];
        global float *level = histories + (size_t)index * HISTORY_PLANES + LEVEL;
        *level = smaller(*level + (float)raise, TOP_LEVEL);
        if (*level >= FRUSTRATED_LEVEL)
            state->frustrated = 1;
    }
}
