/* The message update on a K-state grid: the same functions as bp_update.cl has for two states.
 * Messages, unaries and beliefs are K logs each, and a message's largest is 0. */
/* Interface 2 */

enum { VALUES = STATES, UNARY = 0, RIGHT_EDGE = STATES, DOWN_EDGE, MODEL_PLANES };
#define EACH_SIDE

/* A site's least cost is taken off, since messages would be lost beside a large one. */
INLINE void pack_unary(grid_layout layout, global float *model, global const float *costs,
                       place here) {
    const intv variable = variable_of(layout, here);
    floatv least = INFINITY;
    EACH_STATE(k) {
        const floatv cost = from_model(costs + k, variable, STATES, inside(layout, here));
        set_own(model, MODEL_PLANES, UNARY + k, here, cost);
        least = smaller(least, cost);
    }
    EACH_STATE(k) {
        const floatv cost = own(model, MODEL_PLANES, UNARY + k, here);
        set_own(model, MODEL_PLANES, UNARY + k, here,
                cost == INFINITY ? (floatv)DEAD_STATE
                                 : larger(layout.beta * (least - cost), DEAD_STATE));
    }
}
INLINE floatv edge_value(floatv weight, grid_layout layout) {
    return layout.beta * weight;
}

INLINE floatv incoming(grid g, place here, uint side, uint k) {
    return own(g.messages, SIDES * STATES, side * STATES + k, here);
}

INLINE floatv plain_belief(grid g, place here, uint k) {
    return own(g.model, MODEL_PLANES, UNARY + k, here) +
           (incoming(g, here, LEFT, k) + incoming(g, here, RIGHT, k)) +
           (incoming(g, here, UP, k) + incoming(g, here, DOWN, k));
}

INLINE void start_message(grid g, place here, uint side, bp_start start, scratch_row message) {
    const intv number = message_number(g.layout, here, side);
    EACH_STATE(k)
    VALUE(message, k) =
        has_neighbour(g.layout, here, side) ? starting_value(start, number, k) : (floatv)0;
    shift_to_zero(message);
}

/* Returns what was taken off the candidate's logs. */
INLINE floatv propose(grid g, place here, uint side, scratch_row candidate) {
    const neighbours source = neighbours_of(g.layout, here, side);
    floatv top = DEAD_STATE;
    EACH_STATE(k) {
        floatv cavity = theirs(source, g.model, MODEL_PLANES, UNARY + k);
#pragma unroll
        for (uint turn = 1; turn < SIDES; turn++)
            cavity +=
                theirs(source, g.messages, SIDES * STATES, (facing(side) ^ turn) * STATES + k);
        top = larger(top, VALUE(candidate, k) = cavity);
    }
    return pass_through(g, candidate, top, edge_beside(g, MODEL_PLANES, here, side), side);
}

INLINE void propose_from_beliefs(grid g, global const float *beliefs, place here, uint side,
                                 scratch_row candidate) {
    const neighbours source = neighbours_of(g.layout, here, side);
    floatv top = DEAD_STATE;
    EACH_STATE(k) {
        VALUE(candidate, k) = theirs(source, beliefs, STATES, k) -
                              theirs(source, g.messages, SIDES * STATES, facing(side) * STATES + k);
        top = larger(top, VALUE(candidate, k));
    }
    pass_through(g, candidate, top, edge_beside(g, MODEL_PLANES, here, side), side);
}

/* With rows to spare the weights are kept between the two passes; a GPU works them out again. */
INLINE floatv residual_of(grid g, place here, uint side, scratch_row candidate) {
    const bool keep = SCRATCH_ROWS == 3;
    const scratch_row fresh = next_row(candidate), old = next_row(fresh);
    floatv fresh_total = 0, old_total = 0, residual = 0;
    EACH_STATE(k) {
        const floatv a = quick_exp(VALUE(candidate, k)), b = quick_exp(incoming(g, here, side, k));
        fresh_total += a;
        old_total += b;
        if (keep) {
            VALUE(fresh, k) = a;
            VALUE(old, k) = b;
        }
    }
    const floatv balance = fresh_total / old_total;
    EACH_STATE(k) {
        const floatv a = keep ? VALUE(fresh, k) : quick_exp(VALUE(candidate, k));
        const floatv b = keep ? VALUE(old, k) : quick_exp(incoming(g, here, side, k));
        residual = larger(residual, fabs(a - balance * b));
    }
    return residual / fresh_total;
}

/* The largest state_move() if `change` is added to the belief; or if it `is_message`, put in place
 * of that of `side`. */
INLINE floatv move_by(grid g, place here, scratch_row change, uint side, bool is_message) {
#define BEFORE(k) plain_belief(g, here, k)
#define AFTER(k) (BEFORE(k) + (VALUE(change, k) - (is_message ? incoming(g, here, side, k) : 0)))
    floatv top_before = DEAD_STATE, top_after = DEAD_STATE, total_before = 0, total_after = 0,
           move = 0;
    EACH_STATE(k) {
        top_before = larger(top_before, BEFORE(k));
        top_after = larger(top_after, AFTER(k));
    }
    EACH_STATE(k) {
        total_before += quick_exp(BEFORE(k) - top_before);
        total_after += quick_exp(AFTER(k) - top_after);
    }
    const floatv log_before = quick_log(total_before), log_after = quick_log(total_after);
    EACH_STATE(k)
    move = larger(
        move, state_move(BEFORE(k) - top_before - log_before, AFTER(k) - top_after - log_after));
    return move;
#undef BEFORE
#undef AFTER
}

INLINE floatv belief_move(grid g, place here, uint side, scratch_row candidate) {
    return move_by(g, here, candidate, side, true);
}

/* Adds up in `proposed`, a side at a time, what all the candidates would change. */
INLINE void add_candidate(grid g, place here, uint side, scratch_row candidate,
                          global float *proposed) {
    EACH_STATE(k) {
        const floatv so_far = side ? own(proposed, STATES, k, here) : 0;
        set_own(proposed, STATES, k, here,
                so_far + (VALUE(candidate, k) - incoming(g, here, side, k)));
    }
}

INLINE floatv joint_move(grid g, place here, scratch_row work, global const float *proposed) {
    EACH_STATE(k) VALUE(work, k) = own(proposed, STATES, k, here);
    return move_by(g, here, work, 0, false);
}

INLINE maskv differs(grid g, place here, uint side, scratch_row candidate, float threshold) {
    floatv change = 0;
    EACH_STATE(k)
    change = larger(change, sure_change(incoming(g, here, side, k), VALUE(candidate, k)));
    return change > threshold;
}

INLINE void damp(grid g, place here, uint side, scratch_row candidate, float damping) {
    EACH_STATE(k)
    VALUE(candidate, k) += damping * (incoming(g, here, side, k) - VALUE(candidate, k));
    shift_to_zero(candidate);
}

INLINE floatv load_belief(grid g, place here, scratch_row belief) {
    EACH_STATE(k) VALUE(belief, k) = plain_belief(g, here, k);
    return shift_to_zero(belief);
}

INLINE floatv reset_belief(grid g, global float *beliefs, global float *anchors, place here,
                           scratch_row belief) {
    floatv signature = 0;
    load_belief(g, here, belief);
    EACH_STATE(k) {
        set_own(beliefs, STATES, k, here, VALUE(belief, k));
        set_own(anchors, STATES, k, here, VALUE(belief, k));
        signature += signature_term(VALUE(belief, k), k);
    }
    return signature;
}

INLINE maskv move_belief(grid g, global float *beliefs, global float *anchors, place here,
                         scratch_row belief, maskv changed, floatv inertia, floatv rate,
                         float threshold, floatv *signature) {
    maskv moved = changed;
    load_belief(g, here, belief);
    if (some(inertia > 0)) {
        const floatv pull = inertia / (1 + inertia);
        floatv low = INFINITY, high = -INFINITY;
        EACH_STATE(k) {
            const maskv live = VALUE(belief, k) > 0.5f * DEAD_STATE;
            const floatv lag =
                live ? pull * (own(anchors, STATES, k, here) - VALUE(belief, k)) : (floatv)0;
            VALUE(belief, k) += lag;
            low = live ? smaller(low, lag) : low;
            high = live ? larger(high, lag) : high;
        }
        moved |= high - low > threshold;
        shift_to_zero(belief);
    }
    *signature = 0;
    if (!some(moved))
        return moved;
    EACH_STATE(k) {
        const floatv anchor = own(anchors, STATES, k, here);
        set_own(beliefs, STATES, k, here, moved ? VALUE(belief, k) : own(beliefs, STATES, k, here));
        set_own(anchors, STATES, k, here,
                moved ? anchor + rate * (VALUE(belief, k) - anchor) : anchor);
        *signature += signature_term(VALUE(belief, k), k);
    }
    return moved;
}

INLINE floatv log_value(floatv message, uint state) {
    return message;
}

INLINE floatv log_total(scratch_row row) {
    const floatv top = shift_to_zero(row);
    floatv total = 0;
    EACH_STATE(k) total += quick_exp(VALUE(row, k));
    return top + quick_log(total);
}

INLINE void write_marginals(grid g, place here, scratch_row belief, global float *marginals) {
    load_belief(g, here, belief);
    const floatv normaliser = log_total(belief);
    EACH_STATE(k) {
        const floatv chance = VALUE(belief, k) > 0.5f * DEAD_STATE
                                  ? quick_exp(VALUE(belief, k) - normaliser)
                                  : (floatv)0;
        to_model(marginals + k, variable_of(g.layout, here), STATES, inside(g.layout, here),
                 chance);
    }
}

/* This site's part of ln Z = sum over edges of ln Z_e + sum over sites of (1 - degree) ln Z_v. */
INLINE floatv bethe_terms(grid g, place here, scratch_row work, floatv field,
                          const floatv couplings[2], floatv *log_weight) {
    const floatv top = load_belief(g, here, work), log_site = top + log_total(work);
    floatv log_z = log_site;
    for (uint side = 0; side < SIDES; side++) {
        floatv term = -log_site;
        if (side == RIGHT || side == DOWN) {
            term += propose(g, here, side, work);
            EACH_STATE(k) VALUE(work, k) += plain_belief(g, here, k) - incoming(g, here, side, k);
            term += log_total(work);
        }
        log_z += has_neighbour(g.layout, here, side) ? term : (floatv)0;
    }
    return log_z;
}
