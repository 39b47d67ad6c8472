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

enum { EDGES = STATES, MODEL_PLANES = EDGES + DIRECTIONS, MESSAGE_PLANES = DIRECTIONS * STATES };

#define FOR_EACH_CORNER(corner, tiles)                                                             \
    const span share_ = share_of((tiles).lanes);                                                   \
    for (spot corner = corner_of(tiles, share_.first); corner.first < share_.end;                  \
         corner = corner_of(tiles, corner.first + STRIDE))

/* A site's least cost is taken off, since messages would be lost beside a large one. */
KERNEL dual_pack(grid_layout layout, tile_layout tiles, uint block, global float *model,
                 global const float *unaries, global const float *edges) {
    FOR_EACH_CORNER(corner, tiles) for (uint index = 0; index < block_cells(tiles); index++) {
        const position at = position_in(tiles, block, index);
        const spot here = spot_at(layout, tiles, corner, at);
        global float *out = PLANES_OF(model, tiles, here, MODEL_PLANES);
        floatv least = INFINITY;
        EACH_STATE(k) {
            const floatv cost = given_cost(unaries, site_of(layout, here), k, here.present);
            store(cost, out + k * LANES);
            least = smaller(least, cost);
        }
        EACH_STATE(k) store(larger(least - load(out + k * LANES), DEAD_STATE), out + k * LANES);
        for (uint side = 1; side < SIDES; side += 2) {
            const maskv joined =
                here.present & spot_at(layout, tiles, corner, step_from(at, side)).present;
            const intv edge = edge_number(layout, here.slice, here.row, here.col, side);
            store((ISING ? 2.0f : 1.0f) * from_model(edges, edge, 1, joined),
                  out + (EDGES + side / 2) * LANES);
        }
    }
}

/* One of a site's edges. Its planes lie with its first site. */
typedef struct {
    spot other, holder;
    floatv weight;
    bool later;
} edge;

INLINE edge edge_at(grid_layout layout, tile_layout tiles, global const float *model, spot corner,
                    position at, spot here, uint side, uint flags) {
    const spot other = spot_at(layout, tiles, corner, step_from(at, side)),
               holder = is_forward(side) ? here : other;
    const bool after = other.block == here.block ? is_forward(side) : other.block > here.block;
    return (edge){other, holder, read_plane(model, tiles, holder, MODEL_PLANES, EDGES + side / 2),
                  after != (bool)(flags & PASS_BACKWARD)};
}

/* Runs `body` for each state k with the edge's `message`, asking only once whether it is scattered.
 */
#define WITH_MESSAGE(link, side, body)                                                             \
    if ((link).holder.scattered) {                                                                 \
        for (uint k = 0; k < STATES; k++) {                                                        \
            const floatv message = read_plane(messages, tiles, (link).holder, MESSAGE_PLANES,      \
                                              (side) / 2 * STATES + k);                            \
            body;                                                                                  \
        }                                                                                          \
    } else {                                                                                       \
        global const float *first_ = PLANES_OF(messages, tiles, (link).holder, MESSAGE_PLANES) +   \
                                     (side) / 2 * STATES * LANES;                                  \
        EACH_STATE(k) {                                                                            \
            const floatv message = load(first_ + k * LANES);                                       \
            body;                                                                                  \
        }                                                                                          \
    }

INLINE void send(global float *messages, tile_layout tiles, spot holder, uint side,
                 scratch_row row) {
    if (holder.scattered) {
        for (uint k = 0; k < STATES; k++)
            scatter_plane(messages, tiles, holder, MESSAGE_PLANES, side / 2 * STATES + k,
                          VALUE(row, k));
        return;
    }
    global float *first =
        PLANES_OF(messages, tiles, holder, MESSAGE_PLANES) + side / 2 * STATES * LANES;
    EACH_STATE(k) store(VALUE(row, k), first + k * LANES);
}

#define SITE_ARGUMENTS                                                                             \
    grid_layout layout, tile_layout tiles, global const float *model, global const float *table,   \
        global float *messages, spot corner, position at, spot here, uint flags
#define SITE layout, tiles, model, table, messages, corner, at, here, flags
#define EDGE_ON(side) edge_at(layout, tiles, model, corner, at, here, side, flags)

INLINE floatv pair_score(grid_layout layout, global const float *table, floatv weight, uint side,
                         floatv own, floatv other) {
    return edge_score(layout, table, weight, is_forward(side) ? own : other,
                      is_forward(side) ? other : own);
}

/* Labels a site given the labels of earlier neighbours and the messages of later ones. Returns what
 * that adds to the score. */
INLINE floatv label_site(SITE_ARGUMENTS, global float *labels, scratch_row known,
                         scratch_row hoped) {
    EACH_STATE(k) {
        VALUE(known, k) = load(PLANES_OF(model, tiles, here, MODEL_PLANES) + k * LANES);
        VALUE(hoped, k) = 0;
    }
#pragma unroll
    for (uint side = 0; side < SIDES; side++) {
        const edge link = EDGE_ON(side);
        if (link.later) {
            WITH_MESSAGE(link, side, VALUE(hoped, k) += message)
        } else {
            const floatv other = read_plane(labels, tiles, link.other, 1, 0);
            EACH_STATE(k) VALUE(known, k) += pair_score(layout, table, link.weight, side, k, other);
        }
    }
    floatv top = -INFINITY, label = 0, score = 0;
    EACH_STATE(k) {
        const maskv wins = VALUE(known, k) + VALUE(hoped, k) > top;
        top = larger(top, VALUE(known, k) + VALUE(hoped, k));
        label = wins ? (floatv)k : label;
        score = wins ? VALUE(known, k) : score;
    }
    store(label, PLANES_OF(labels, tiles, here, 1));
    return score;
}

/* Returns the share. When it certifies, a site holds a little of its belief back, so that rounding
 * cannot make another state its best. */
INLINE floatv gather_belief(SITE_ARGUMENTS, scratch_row belief) {
    intv earlier = 0, later = 0;
    EACH_STATE(k) VALUE(belief, k) = load(PLANES_OF(model, tiles, here, MODEL_PLANES) + k * LANES);
#pragma unroll
    for (uint side = 0; side < SIDES; side++) {
        const edge link = EDGE_ON(side);
        WITH_MESSAGE(link, side, VALUE(belief, k) += message)
        later += (link.weight != 0) & (int)link.later;
        earlier += (link.weight != 0) & (int)!link.later;
    }
    return (flags & PASS_CERTIFIES ? 0.999f : 1.0f) / to_floatv(max(max(earlier, later), 1));
}

/* Returns what the site adds to the bound. The certificate gets, for each forward edge, what the
 * site leaves with that edge. */
INLINE floatv visit(SITE_ARGUMENTS, global float *certificate, scratch_row belief,
                    scratch_row row) {
    const floatv share = gather_belief(SITE, belief);
    floatv bound = shift_to_zero(belief);
#pragma unroll
    for (uint side = 0; side < SIDES; side++) {
        const edge link = EDGE_ON(side);
        const bool certifies = flags & PASS_CERTIFIES && is_forward(side);
        if (!link.later && !certifies)
            continue;
        const floatv given = link.later && link.weight != 0 ? share : (floatv)0;
        floatv top = DEAD_STATE;
        WITH_MESSAGE(link, side,
                     top = larger(top, VALUE(row, k) = VALUE(belief, k) < 0.5f * DEAD_STATE
                                                           ? (floatv)DEAD_STATE
                                                           : given * VALUE(belief, k) - message))
        for (uint k = 0; certifies && k < STATES; k++)
            to_model(certificate + k, edge_number(layout, here.slice, here.row, here.col, side),
                     STATES, here.present & link.other.present, VALUE(row, k));
        if (!link.later)
            continue;
        bound += pass_through(layout, table, row, top, link.weight, is_forward(side));
        send(messages, tiles, link.holder, side, row);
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
            const spot here = spot_at(layout, tiles, corner, at);
            if (flags & PASS_LABELS)
                score = plus(score, label_site(SITE, labels, belief, row));
            bound = plus(bound, visit(SITE, certificate, belief, row));
        }
        store(bound.total, sums + 2 * block * tiles.lanes + corner.first);
        store(score.total, sums + (2 * block + 1) * tiles.lanes + corner.first);
    }
}

/* In the model's order. */
KERNEL dual_export(grid_layout layout, tile_layout tiles, uint block, global const float *labels,
                   global float *out) {
    FOR_EACH_CORNER(corner, tiles) for (uint index = 0; index < block_cells(tiles); index++) {
        const spot here = spot_at(layout, tiles, corner, position_in(tiles, block, index));
        to_model(out, site_of(layout, here), 1, here.present,
                 read_plane(labels, tiles, here, 1, 0));
    }
}
