/* The plain belief of a hub, whose messages a work-group adds up together, or multiplies. They may
 * be millions, and what is left when they have cancelled matters to 1e-6. */
/* Interface 6 */
#include "graph_edges.cl"
#include "graph_odds.cl"
#include "graph_sums.cl"

enum { PIECE = PIECE_EDGES(GROUP) };

/* They are [piece][state], and a hub has no more than one for every BP_HUB of its cavities. */
INLINE global long_sum *sums_of_hub(graph_variable v, global long_sum *piece_sums) {
    return piece_sums + v.first_cavity / BP_HUB;
}

#if RATIOS
/* With the share of it that rounding has `lost`. It fits in the room of a piece's two sums. */
typedef struct {
    long_product rounded;
    float lost;
} hub_total;

INLINE hub_total product_of_both(hub_total a, hub_total b) {
    const float x = a.rounded.mantissa, y = fabs(b.rounded.mantissa), rounded = x * y;
    a.rounded.exponent += b.rounded.exponent;
    return (hub_total){product_times(a.rounded, y),
                       a.lost + b.lost + fma(x, y, -rounded) / rounded};
}

INLINE hub_total multiply_messages(edge_run edges, global const uint *edge_values,
                                   global const float *messages) {
    hub_total total = {EMPTY_PRODUCT, 0};
    FOR_EACH_EDGE(edge, edges) {
        total = product_of_both(total, (hub_total){{messages[edge_values[edge]], 0}, 0});
    }
    return total;
}

DEFINE_LONG_REDUCTION(group_product, hub_total, product_of_both)

INLINE void add_up_piece(graph_variable v, edge_run edges, uint piece,
                         global const uint *edge_values, global const float *messages,
                         global long_sum *sums, local hub_total *room) {
    const hub_total total = group_product(multiply_messages(edges, edge_values, messages), room);
    if (get_local_id(0) == 0)
        ((global hub_total *)sums)[piece] = total;
}

INLINE void add_up_hub(graph_variable v, global const uint *edge_values, global const float *unary,
                       global const float *messages, global float *belief, global long_sum *sums,
                       local hub_total *room) {
    hub_total total = {EMPTY_PRODUCT, 0};
    if (v.degree <= PIECE)
        total = multiply_messages(own_edges_of(v), edge_values, messages);
    else
        for (uint piece = get_local_id(0); piece * PIECE < v.degree; piece += GROUP)
            total = product_of_both(total, ((global hub_total *)sums)[piece]);
    total = group_product(total, room);
    const float odds = (unary[0] - unary[1]) + log_of_product(total.rounded) + total.lost;
    if (get_local_id(0) == 0) {
        belief[0] = smaller(odds, 0);
        belief[1] = smaller(-odds, 0);
    }
}
#else
typedef long_sum hub_total;

INLINE long_sum add_messages(edge_run edges, global const uint *edge_values,
                             global const float *messages, uint k) {
    long_sum sum = {0, 0};
    FOR_EACH_EDGE(edge, edges) {
        sum = sum_plus(sum, messages[edge_values[edge] + k * LANES]);
    }
    return sum;
}

INLINE void add_up_piece(graph_variable v, edge_run edges, uint piece,
                         global const uint *edge_values, global const float *messages,
                         global long_sum *sums, local hub_total *room) {
    for (uint k = 0; k < STATES_OF(v); k++) {
        const long_sum sum = group_long_sum(add_messages(edges, edge_values, messages, k), room);
        if (get_local_id(0) == 0)
            sums[piece * STATES_OF(v) + k] = sum;
    }
}

/* The largest sum is taken from each before they are rounded. Until then they lie in place of the
 * first piece's. */
INLINE void add_up_hub(graph_variable v, global const uint *edge_values, global const float *unary,
                       global const float *messages, global float *belief, global long_sum *sums,
                       local hub_total *room) {
    long_sum top = {1e3f * DEAD_STATE, 0};
    for (uint k = 0; k < STATES_OF(v); k++) {
        long_sum sum = {0, 0};
        if (v.degree <= PIECE)
            sum = add_messages(own_edges_of(v), edge_values, messages, k);
        else
            for (uint piece = get_local_id(0); piece * PIECE < v.degree; piece += GROUP)
                sum = sum_of_both(sum, sums[piece * STATES_OF(v) + k]);
        sum = sum_plus(group_long_sum(sum, room), unary[k]);
        if (sum_difference(sum, top) > 0)
            top = sum;
        if (get_local_id(0) == 0)
            sums[k] = sum;
    }
    for (uint k = 0; get_local_id(0) == 0 && k < STATES_OF(v); k++)
        belief[k] = clamp(sum_difference(sums[k], top), DEAD_STATE, 0.0f);
}
#endif
