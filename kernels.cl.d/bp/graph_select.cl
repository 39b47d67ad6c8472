/* Schedules that choose messages by their residuals, on the general engine. After graph_measure,
 * one launch finds each variable's largest residual, and the next commits what selected() and
 * random drop let through. `residuals` and `numbers` are by slot, and `largest` by variable.
 *
 * A work-item takes a variable. On a GPU the groups then take the `hubs`, each with all its items
 * `together`. */
/* Interface 6 */
#include "adaptive_drop.cl"
#include "bp_common.cl"
#include "random_drop.cl"

#include SCHEDULE_FILE /* the schedule's selected(), as in partition_extract.cl */

#include "graph_edges.cl"

#define HUB_ARGUMENTS global const uint *hubs, uint hub_count

INLINE bool is_left_to_a_group(global const graph_variable *variables, uint index, uint hub_count) {
    return GROUP > 1 && hub_count > 0 && variables[index].degree > BP_HUB;
}

#define FOR_EACH_HUB(at, halted)                                                                   \
    for (uint at = own_group(); GROUP > 1 && !(halted) && at < hub_count; at += all_groups())

DEFINE_REDUCTION(group_least, uint, min(a, b))

INLINE float largest_along(edge_run edges, global const uint *edge_slots,
                           global const float *residuals) {
    float top = 0;
    FOR_EACH_EDGE(edge, edges) {
        top = larger(top, residuals[edge_slots[edge]]);
    }
    return top;
}

KERNEL graph_largest(EDGE_ARGUMENTS, HUB_ARGUMENTS, STATE state, bp_step step,
                     global const uint *variable_stamps, global const float *residuals,
                     global float *largest) {
    local uint room[GROUP];
    FOR_EACH_LISTED(index, state->halted) {
        if (variable_stamps[index] == step.clock &&
            !is_left_to_a_group(variables, index, hub_count))
            largest[index] = largest_along(edges_of(variables[index]), edge_slots, residuals);
    }
    FOR_EACH_HUB(at, state->halted) {
        const float top = group_max(
            largest_along(own_edges_of(variables[hubs[at]]), edge_slots, residuals), room);
        if (get_local_id(0) == 0 && variable_stamps[hubs[at]] == step.clock)
            largest[hubs[at]] = top;
    }
}

/* Whether a variable leads the factor of one of its edges; `rival` is the others'
 * largest residual. */
INLINE bool leads(global const graph_variable *variables, global const uint *first_peer,
                  global const uint *peers, global const uint *targets, global const float *largest,
                  uint index, uint edge, float *rival) {
    bool ahead = true;
    *rival = 0;
    FOR_EACH_PEER(peer, edge) {
        const uint other = targets[peers[peer]];
        ahead &= largest[index] != largest[other]
                     ? largest[index] > largest[other]
                     : variables[index].number < variables[other].number;
        *rival = larger(*rival, largest[other]);
    }
    return ahead;
}

/* Whether this work-item of a group has the first of a hub's largest residuals. */
INLINE bool has_first_largest(edge_run edges, global const uint *edge_slots,
                              global const float *residuals, float top, local uint *room) {
    uint edge = edges.first;
    while (edge < edges.end && residuals[edge_slots[edge]] != top)
        edge += edges.step;
    return group_least(edge, room) == edge;
}

#define CHOICE_ARGUMENTS                                                                           \
    STATE state, bp_step step, global uint *bundle_stamps, global const float *residuals,          \
        global const float *largest, global const int *numbers,                                    \
        global const graph_region *regions, global const float *candidates,                        \
        global float *messages, global int *pasts

/* Commits the chosen messages into one variable, and returns whether there were any. */
INLINE bool choose_into(EDGE_ARGUMENTS, CHOICE_ARGUMENTS, uint index, bool together, tally *seen,
                        local uint *room) {
    const float top = largest[index];
    const bool is_skipped = SKIPS_CONVERGED && !(top > step.tolerance);
    if (is_skipped && !together)
        return false;
    const graph_variable v = variable_at(variables, index);
    edge_run edges = together ? own_edges_of(v) : edges_of(v);
    edges.end = is_skipped ? 0 : edges.end;
    bool leads_somewhere = false, past_largest = false, changed = false;
    float rival = 0;
    for (uint edge = edges.first; edge < edges.end && !leads_somewhere; edge += edges.step)
        leads_somewhere =
            leads(variables, first_peer, peers, targets, largest, index, edge, &rival);
    if (together) {
        leads_somewhere = group_count(leads_somewhere, room);
        past_largest = !has_first_largest(edges, edge_slots, residuals, top, room);
    }

    FOR_EACH_EDGE(edge, edges) {
        const float residual = residuals[edge_slots[edge]];
        const int number = numbers[edge_slots[edge]];
        const bool is_largest = residual == top && !past_largest;
        past_largest |= is_largest;
        if (LARGEST_ONLY && !is_largest)
            continue;
        const bool leads_factor =
            leads(variables, first_peer, peers, targets, largest, index, edge, &rival);
        global int *own_past = pasts + (size_t)edge_slots[edge] * PAST_WORDS;
        message_past past = load_past(own_past, 1);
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
                                      RINGS ? regions[index].ring : -1,
                                      step.iteration - past.iteration,
                                      past.updates,
                                      &past.memory};
        const bool chosen = selected(message, step, state) && survives_drop(number, step, state);
        store_past(past, chosen, step, own_past, 1);
        if (!chosen)
            continue;
        for (uint k = 0; k < STATES_OF(v); k++)
            messages[edge_values[edge] + k * LANES] = candidates[edge_values[edge] + k * LANES];
        seen->updates += 1;
        changed = true;
    }
    if (together)
        changed = group_count(changed, room);
    /* An unconverged message stays awake, so that the next measure counts it. */
    if (changed || top > step.tolerance) {
        FOR_EACH_EDGE(edge, edges) {
            bundle_stamps[edge_slots[edge] / LANES] = step.clock;
        }
    }
    return changed;
}

KERNEL graph_choose(EDGE_ARGUMENTS, HUB_ARGUMENTS, CHOICE_ARGUMENTS, global uint *variable_stamps) {
    local uint room[GROUP + 4];
    tally seen = EMPTY_TALLY;
#define CHOOSE(index, together)                                                                    \
    choose_into(variables, edge_values, edge_slots, first_peer, peers, targets, first, count,      \
                state, step, bundle_stamps, residuals, largest, numbers, regions, candidates,      \
                messages, pasts, index, together, &seen, room)
    FOR_EACH_LISTED(index, state->halted) {
        if (!is_left_to_a_group(variables, index, hub_count))
            variable_stamps[index] = CHOOSE(index, false) ? step.clock : 0;
    }
    FOR_EACH_HUB(at, state->halted) {
        const bool changed = CHOOSE(hubs[at], true);
        if (get_local_id(0) == 0)
            variable_stamps[hubs[at]] = changed ? step.clock : 0;
    }
#undef CHOOSE
    tally_submit(seen, &state->now, room);
}
