/* Sequential tree-reweighted message passing on a grid (Kolmogorov 2006). In logs, a site sends to
 * each neighbour that comes later in the pass
 *
 *     message(k) = max over x of  share belief(x) - incoming(x) - w cost(x, k)
 *
 * where its belief is its unary plus all that comes in, and `share` is one over the larger of its
 * counts of earlier and of later neighbours. Passes go forward and backward in turn, so an edge
 * holds one message, which always points to the site whose turn is next. What is taken off beliefs
 * and messages to bring their largest to 0 adds up to a bound on every score, and no pass raises
 * it. */
/* Interface 6 */
#include "grid_tiles.cl"
#include "state_messages.cl"

enum { EDGES = STATES, MODEL_PLANES = EDGES + DIRECTIONS, MESSAGE_PLANES = DIRECTIONS * STATES };

#define FOR_EACH_CORNER(corner, tiles)                                                             \
    const span share_ = share_of((tiles).lanes);                                                   \
    for (corners corner = corners_of(tiles, share_.first); corner.first < share_.end;              \
         corner = corners_of(tiles, corner.first + STRIDE))

/* A site's least cost is taken off, since messages would be lost beside a large one. */
KERNEL dual_pack(grid_layout layout, tile_layout tiles, uint block, global float *model,
                 global const float *unaries, global const float *edges) {
    FOR_EACH_CORNER(corner, tiles) for (uint index = 0; index < block_cells(tiles); index++) {
        const position at = position_in(tiles, block, index);
        const tile_cell here = cell_at(tiles, corner.first, at);
        global float *out = PLANES_OF(model, tiles, here, MODEL_PLANES);
        floatv least = INFINITY;
        EACH_STATE(k) {
            const floatv cost =
                given_cost(unaries, site_of(layout, corner, at), k, is_present(layout, corner, at));
            store(cost, out + k * LANES);
            least = smaller(least, cost);
        }
        EACH_STATE(k) store(larger(least - load(out + k * LANES), DEAD_STATE), out + k * LANES);
        for (uint side = 1; side < SIDES; side += 2) {
            const floatv weight = from_model(edges, edge_of(layout, corner, at, side), 1,
                                             has_edge(layout, corner, at, side));
            store((ISING ? 2.0f : 1.0f) * weight, out + (EDGES + side / 2) * LANES);
        }
    }
}

/* One of a site's edges. Its planes lie with its first site. */
typedef struct {
    tile_cell other, holder;
    bool later;
} edge;

/* What a visit to a site needs. */
typedef struct {
    grid_layout layout;
    tile_layout tiles;
    global const float *model, *table;
    global float *messages;
    position at;
    tile_cell here;
    uint flags;
} visit;

INLINE edge edge_on(visit v, uint side) {
    const tile_cell other = cell_at(v.tiles, v.here.first, step_from(v.at, side)),
                    holder = is_forward(side) ? v.here : other;
    const bool after = other.block == v.here.block ? is_forward(side) : other.block > v.here.block;
    return (edge){other, holder, after != (bool)(v.flags & PASS_BACKWARD)};
}

INLINE floatv weight_of(visit v, edge link, uint side) {
    return read_plane(v.model, v.tiles, link.holder, MODEL_PLANES, EDGES + side / 2);
}

INLINE void load_unary(visit v, scratch_row row) {
    EACH_STATE(k)
    VALUE(row, k) = load(PLANES_OF(v.model, v.tiles, v.here, MODEL_PLANES) + k * LANES);
}

/* Adds an edge's message, times a sign, to a row. */
INLINE void add_message(visit v, edge link, uint side, float sign, scratch_row row) {
    const uint first = side / 2 * STATES;
    if (link.holder.scattered) {
        for (uint k = 0; k < STATES; k++)
            VALUE(row, k) +=
                sign * read_plane(v.messages, v.tiles, link.holder, MESSAGE_PLANES, first + k);
        return;
    }
    global const float *planes = PLANES_OF(v.messages, v.tiles, link.holder, MESSAGE_PLANES);
    EACH_STATE(k) VALUE(row, k) += sign * load(planes + (first + k) * LANES);
}

INLINE void send(visit v, edge link, uint side, scratch_row row) {
    const uint first = side / 2 * STATES;
    if (link.holder.scattered) {
        for (uint k = 0; k < STATES; k++)
            scatter_plane(v.messages, v.tiles, link.holder, MESSAGE_PLANES, first + k,
                          VALUE(row, k));
        return;
    }
    global float *planes = PLANES_OF(v.messages, v.tiles, link.holder, MESSAGE_PLANES);
    EACH_STATE(k) store(VALUE(row, k), planes + (first + k) * LANES);
}

/* Labels a site given the labels of earlier neighbours and the messages of later ones. Returns what
 * that adds to the score. */
INLINE floatv label_site(visit v, global float *labels, scratch_row known, scratch_row hoped) {
    load_unary(v, known);
    EACH_STATE(k) VALUE(hoped, k) = 0;
#pragma unroll
    for (uint side = 0; side < SIDES; side++) {
        const edge link = edge_on(v, side);
        if (link.later) {
            add_message(v, link, side, 1, hoped);
            continue;
        }
        const floatv other = read_plane(labels, v.tiles, link.other, 1, 0),
                     weight = weight_of(v, link, side);
        EACH_STATE(k)
        VALUE(known, k) += is_forward(side) ? edge_score(v.layout, v.table, weight, k, other)
                                            : edge_score(v.layout, v.table, weight, other, k);
    }
    floatv top = -INFINITY, label = 0, score = 0;
    EACH_STATE(k) {
        const maskv wins = VALUE(known, k) + VALUE(hoped, k) > top;
        top = larger(top, VALUE(known, k) + VALUE(hoped, k));
        label = wins ? (floatv)k : label;
        score = wins ? VALUE(known, k) : score;
    }
    store(label, PLANES_OF(labels, v.tiles, v.here, 1));
    return score;
}

/* Returns the share. When it certifies, a site holds a little of its belief back, so that rounding
 * cannot make another state its best. */
INLINE floatv gather_belief(visit v, scratch_row belief) {
    intv earlier = 0, later = 0;
    load_unary(v, belief);
#pragma unroll
    for (uint side = 0; side < SIDES; side++) {
        const edge link = edge_on(v, side);
        const maskv joined = weight_of(v, link, side) != 0;
        add_message(v, link, side, 1, belief);
        later += joined & (int)link.later;
        earlier += joined & (int)!link.later;
    }
    return (v.flags & PASS_CERTIFIES ? 0.999f : 1.0f) / to_floatv(max(max(earlier, later), 1));
}

/* Returns what the site adds to the bound. The certificate gets, for each forward edge, what the
 * site leaves with that edge. */
INLINE floatv pass_on(visit v, corners corner, global float *certificate, scratch_row belief,
                      scratch_row row) {
    const floatv share = gather_belief(v, belief);
    floatv bound = shift_to_zero(belief);
#pragma unroll
    for (uint side = 0; side < SIDES; side++) {
        const edge link = edge_on(v, side);
        const bool certifies = v.flags & PASS_CERTIFIES && is_forward(side);
        if (!link.later && !certifies)
            continue;
        const floatv weight = weight_of(v, link, side),
                     given = weight != 0 ? share * (float)link.later : (floatv)0;
        EACH_STATE(k)
        VALUE(row, k) =
            VALUE(belief, k) < 0.5f * DEAD_STATE ? (floatv)DEAD_STATE : given * VALUE(belief, k);
        add_message(v, link, side, -1, row);
        for (uint k = 0; certifies && k < STATES; k++)
            to_model(certificate + k, edge_of(v.layout, corner, v.at, side), STATES,
                     has_edge(v.layout, corner, v.at, side), VALUE(row, k));
        if (!link.later)
            continue;
        cavity_scan scan = scan_begin(weight);
        EACH_STATE(k) scan_state(&scan, row, k, VALUE(row, k));
        bound += pass_through(v.layout, v.table, row, scan, is_forward(side));
        send(v, link, side, row);
    }
    return bound;
}

/* Kahan's, since a block may have millions of sites. */
typedef struct {
    floatv total, lost;
} long_sum;

INLINE long_sum plus(long_sum sum, floatv term) {
    const floatv corrected = term - sum.lost, total = sum.total + corrected;
    return (long_sum){total, (total - sum.total) - corrected};
}

/* `sums` gets each block's parts of the bound and of the score, as [block][2][tile]. */
KERNEL dual_pass(grid_layout layout, tile_layout tiles, uint block, global const float *model,
                 global const float *table, global float *messages, global float *labels,
                 global float *certificate, global float *sums, uint flags) {
    DECLARE_SCRATCH(row);
    const scratch_row belief = &VALUE(row, (SCRATCH_ROWS - 1) * STATES);
    const uint cells = block_cells(tiles);
    FOR_EACH_CORNER(corner, tiles) {
        long_sum bound = {0, 0}, score = {0, 0};
        for (uint index = 0; index < cells; index++) {
            const position at =
                position_in(tiles, block, flags & PASS_BACKWARD ? cells - 1 - index : index);
            const visit v = {
                layout, tiles, model, table, messages, at, cell_at(tiles, corner.first, at), flags};
            if (flags & PASS_LABELS)
                score = plus(score, label_site(v, labels, belief, row));
            bound = plus(bound, pass_on(v, corner, certificate, belief, row));
        }
        store(bound.total, sums + 2 * block * tiles.lanes + corner.first);
        store(score.total, sums + (2 * block + 1) * tiles.lanes + corner.first);
    }
}

/* In the model's order. */
KERNEL dual_export(grid_layout layout, tile_layout tiles, uint block, global const float *labels,
                   global float *out) {
    FOR_EACH_CORNER(corner, tiles) for (uint index = 0; index < block_cells(tiles); index++) {
        const position at = position_in(tiles, block, index);
        to_model(out, site_of(layout, corner, at), 1, is_present(layout, corner, at),
                 read_plane(labels, tiles, cell_at(tiles, corner.first, at), 1, 0));
    }
}
