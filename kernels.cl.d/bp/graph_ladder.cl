/* Ends a window of the general engine's sweeps, in two launches: find the variables that
 * oscillate, then raise them and their neighbours by one rung. */

KERNEL graph_find_restless(EDGE_ARGUMENTS, STATE state, bp_step step, global float *ladder,
                           global uint *restless) {
    FOR_EACH_VARIABLE(index, state->halted) {
        global float *own = ladder + (size_t)index * LADDER_PLANES;
        restless[index] = end_window(own[SIGNATURE], own[WINDOW_START], own[PATH], step, state);
        own[WINDOW_START] = own[SIGNATURE];
        own[PATH] = 0;
    }
}

KERNEL graph_climb(EDGE_ARGUMENTS, STATE state, bp_step step, global float *ladder,
                   global const uint *restless) {
    FOR_EACH_VARIABLE(index, state->halted) {
        const graph_variable v = variables[index];
        const uint end = peers_from(first_peer, v.first_edge + v.degree);
        uint raise = restless[index];
        for (uint p = peers_from(first_peer, v.first_edge); !raise && p < end; p++)
            raise = restless[targets[peers[p]]];
        global float *rung = ladder + (size_t)index * LADDER_PLANES + RUNG;
        *rung = smaller(*rung + (float)raise, TOP_RUNG);
        if (*rung >= FRUSTRATED_RUNG)
            state->frustrated = 1;
    }
}
