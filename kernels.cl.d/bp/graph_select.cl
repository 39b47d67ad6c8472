/* Schedules that choose messages by their residuals, on the general engine. After graph_measure,
 * one launch finds each variable's largest residual, and the next commits what selected() and
 * random drop let through. `residuals` and `numbers` are by slot, and `largest` by variable. */
/* Interface 6 */
#include "bp_common.cl"
#include "random_drop.cl"

#include SCHEDULE_FILE /* the schedule's selected(), as in partition_extract.cl */

#include "graph_edges.cl"

KERNEL graph_largest(EDGE_ARGUMENTS, STATE state, bp_step step, global const uint *variable_stamps,
                     global const float *residuals, global float *largest) {
    FOR_EACH_VARIABLE(index, state->halted) {
        if (variable_stamps[index] != step.clock)
            continue;
        const graph_variable v = variables[index];
        float top = 0;
        for (uint edge = v.first_edge; edge < v.first_edge + v.degree; edge++)
            top = larger(top, residuals[edge_slots[edge]]);
        largest[index] = top;
    }
}

/* Whether a variable leads the factor of one of its edges; `rival` is the others'
 * largest residual. */
INLINE bool leads(global const graph_variable *variables, global const uint *first_peer,
                  global const uint *peers, global const uint *targets, global const float *largest,
                  uint index, uint edge, float *rival) {
    bool ahead = true;
    *rival = 0;
    for (uint p = peers_from(first_peer, edge); p < peers_from(first_peer, edge + 1); p++) {
        const uint other = targets[peers[p]];
        ahead &= largest[index] != largest[other]
                     ? largest[index] > largest[other]
                     : variables[index].number < variables[other].number;
        *rival = larger(*rival, largest[other]);
    }
    return ahead;
}

KERNEL graph_choose(EDGE_ARGUMENTS, STATE state, bp_step step, global uint *bundle_stamps,
                    global uint *variable_stamps, global const float *residuals,
                    global const float *largest, global const int *numbers,
                    global const graph_region *regions, global const float *candidates,
                    global float *messages) {
    local uint room[4];
    tally seen = EMPTY_TALLY;
    FOR_EACH_VARIABLE(index, state->halted) {
        const float top = largest[index];
        variable_stamps[index] = 0;
        if (SKIPS_CONVERGED && !(top > step.tolerance))
            continue;
        const graph_variable v = variables[index];
        const uint end = v.first_edge + v.degree;
        bool leads_somewhere = false, past_largest = false, changed = false;
        float rival = 0;
        for (uint edge = v.first_edge; edge < end && !leads_somewhere; edge++)
            leads_somewhere =
                leads(variables, first_peer, peers, targets, largest, index, edge, &rival);

        for (uint edge = v.first_edge; edge < end; edge++) {
            const float residual = residuals[edge_slots[edge]];
            const int number = numbers[edge_slots[edge]];
            const bool is_largest = residual == top && !past_largest;
            past_largest |= is_largest;
            if (LARGEST_ONLY && !is_largest)
                continue;
            const bool leads_factor =
                leads(variables, first_peer, peers, targets, largest, index, edge, &rival);
            const message_view message = {residual,
                                          residual > step.tolerance,
                                          is_largest,
                                          leads_factor,
                                          leads_somewhere,
                                          top,
                                          rival,
                                          schedule_random(number, step),
                                          number,
                                          v.number,
                                          RINGS ? regions[index].ring : -1};
            if (!selected(message, step, state) || !survives_drop(number, step, state))
                continue;
            for (uint k = 0; k < STATES_OF(v); k++)
                messages[edge_values[edge] + k * LANES] = candidates[edge_values[edge] + k * LANES];
            seen.updates += 1;
            changed = true;
        }
        if (changed)
            variable_stamps[index] = step.clock;
        /* An unconverged message stays awake, so that the next measure counts it. */
        for (uint edge = v.first_edge; (changed || top > step.tolerance) && edge < end; edge++)
            bundle_stamps[edge_slots[edge] / LANES] = step.clock;
    }
    tally_submit(seen, &state->now, room);
}
