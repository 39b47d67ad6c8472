/* The general engine's first half-step: from cavities to the messages that factors send.
 *
 *     candidate(k) ~ sum (or max) over the sources' states x of  table(k, x) prod cavity_j(x_j)
 *
 * That is message_update.cl's formula, with short cuts for each kind of table in graph_lanes.cl.
 * A GPU's work-item would take too long over a very large table. In a SPLIT bundle it only adds up
 * the pieces that graph_split.cl has left. */
/* Interface 6 */
#include "graph_lanes.cl"
#include "graph_rule.cl"

enum { TABLE_AHEAD = 64 }; /* entries that a CPU asks for before it needs them */

INLINE void fetch_cavity(global const float *cavities, global const uint *offsets, uint states,
                         scratch_row to, bool linear) {
#if GROUP == 1
    for (uint x = 0; x < states; x++) {
        const floatv cavity = gather(cavities + x, offsets);
        VALUE(to, x) = linear ? quick_exp(cavity) : cavity;
    }
#else
    global const float4 *from = (global const float4 *)(cavities + *offsets);
    for (uint x = 0; x < states; x += 4) {
        const float4 four = from[x / 4];
#pragma unroll
        for (uint i = 0; i < 4; i++)
            if (x + i < states)
                VALUE(to, x + i) =
                    linear ? quick_exp(LANE_OF(float, four, i)) : LANE_OF(float, four, i);
    }
#endif
}

/* Copies the sources' cavities, one after another, to `to`; returns where the last begins. */
INLINE uint fetch_cavities(lanes own, global const float *cavities, scratch_row to, bool linear) {
    if (BINARY) {
        const floatv stored = gather(cavities, own.links + 1 + own.lane),
                     odds = RATIOS ? quick_log(stored) : stored,
                     lesser = linear ? quick_exp(-fabs(odds)) : -fabs(odds),
                     greater = linear ? 1 : 0;
        VALUE(to, 0) = odds < 0 ? lesser : greater;
        VALUE(to, 1) = odds < 0 ? greater : lesser;
        return 0;
    }
    uint start = 0;
    for (uint source = 0;; start += source_states(own, source++)) {
        global const uint *offsets = own.links + source * (LANES + 1) + 1 + own.lane;
        fetch_cavity(cavities, offsets, source_states(own, source), &VALUE(to, start), linear);
        if (source + 1 == own.sources)
            return start;
    }
}

/* Leaves the candidate's weights in `weight`, and their logs in `candidate` unless they
 * are linear. */
INLINE void contract(lanes own, scratch_row candidate, scratch_row weight, scratch_row cavity,
                     uint last, bool linear, float scale) {
    const uint inner = BINARY ? 2 : source_states(own, own.sources - 1);
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
        VALUE(candidate, k) = 1e3f * DEAD_STATE;
        VALUE(weight, k) = 0;
    }
    for (uint outer = 0, entry = 0; outer < own.outer; outer++) {
        const floatv joint = outer_cavity(own, cavity, last, outer, linear);
        UNROLL for (uint k = 0; k < STATES_OF(own); k++, entry += inner) {
            if (linear) {
                floatv sum = 0;
                for (uint x = 0; !BINARY && !(own.flags & BUNDLE_SHARED) && x < inner; x++)
                    prefetch_line(own.table + (size_t)(entry + x + TABLE_AHEAD) * LANES, AT_ONCE);
                UNROLL for (uint x = 0; x < inner; x++) sum +=
                    table_entry(own, entry + x) * VALUE(cavity, last + x);
                VALUE(weight, k) += joint * sum;
                continue;
            }
            log_sum sum = {VALUE(candidate, k), VALUE(weight, k)};
            UNROLL for (uint x = 0; x < inner; x++)
                add_term(&sum, (MAX_PRODUCT ? scale : 1) * table_entry(own, entry + x) +
                                   (joint + VALUE(cavity, last + x)));
            VALUE(candidate, k) = sum.top;
            VALUE(weight, k) = MAX_PRODUCT ? 1 : sum.total;
        }
    }
}

#if COMPACT
/* The log of a sum, or the larger. */
INLINE floatv combined(floatv a, floatv b) {
    return larger(a, b) + (MAX_PRODUCT ? 0 : quick_log(1 + quick_exp(-fabs(a - b))));
}

/* Each state needs the sum over all others. The best is kept apart from the rest, so that taking it
 * away loses no digits. */
INLINE void contract_potts(lanes own, scratch_row candidate, scratch_row cavity, floatv differ,
                           floatv agree) {
    floatv top = 1e3f * DEAD_STATE, second = top, rest = 0;
    intv best = 0;
    for (uint k = 0; k < STATES_OF(own); k++) {
        second = larger(second, smaller(top, VALUE(cavity, k)));
        best = VALUE(cavity, k) > top ? (intv)k : best;
        top = larger(top, VALUE(cavity, k));
    }
    for (uint k = 0; !MAX_PRODUCT && k < STATES_OF(own); k++)
        rest += best == (int)k ? 0 : quick_exp(smaller(VALUE(cavity, k) - second, 0));
    const floatv without_best = second + (MAX_PRODUCT ? 0 : quick_log(rest)),
                 total = 1 + quick_exp(without_best - top);
    for (uint k = 0; k < STATES_OF(own); k++) {
        const floatv others =
            top +
            (MAX_PRODUCT ? 0 : quick_log(larger(total - quick_exp(VALUE(cavity, k) - top), 1)));
        VALUE(candidate, k) =
            combined(differ + (best == (int)k ? without_best : others), agree + VALUE(cavity, k));
    }
}

INLINE void contract_rows(lanes own, scratch_row candidate, scratch_row weight, scratch_row cavity,
                          float scale) {
    for (uint k = 0; k < STATES_OF(own); k++) {
        VALUE(candidate, k) = 1e3f * DEAD_STATE;
        VALUE(weight, k) = 1;
    }
    global const float *row = own.table;
    for (uint i = 0; i < own.outer; i++, row += own.sources + 2) {
        const uint k = (uint)row[1];
        floatv term = scale * row[0];
        for (uint source = 0; source < own.sources; source++)
            term += VALUE(cavity, (uint)row[source + 2]);
        const floatv top = VALUE(candidate, k), ratio = quick_exp(-fabs(term - top));
        if (!MAX_PRODUCT)
            VALUE(weight, k) = term > top ? VALUE(weight, k) * ratio + 1 : VALUE(weight, k) + ratio;
        VALUE(candidate, k) = larger(top, term);
    }
    for (uint k = 0; !MAX_PRODUCT && k < STATES_OF(own); k++)
        VALUE(candidate, k) += quick_log(VALUE(weight, k));
}
#endif

#if SPLIT
INLINE void contract_pieces(lanes own, scratch_row candidate) {
    global const uint *split = own.links + own.sources * (LANES + 1);
    const uint pieces = split[1];
    global const float *sums =
        own.all_tables + split[0] + (own.used ? own.lane : 0) * own.states * pieces;
    for (uint k = 0; k < own.states; k++) {
        log_sum sum = EMPTY_SUM;
        for (uint piece = 0; piece < pieces; piece++)
            add_term(&sum, *sums++);
        VALUE(candidate, k) = log_of_sum(sum);
    }
}
#endif

/* Turns logs of weights into a message over the live states, with its probabilities in `weight`. */
INLINE void normalise(lanes own, scratch_row candidate, scratch_row weight, float log_floor) {
    floatv top = 1e3f * DEAD_STATE, total = 0;
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) top =
        is_live(old_value(own, k)) ? larger(top, VALUE(candidate, k)) : top;
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
        VALUE(candidate, k) =
            is_live(old_value(own, k)) ? VALUE(candidate, k) - top : (floatv)DEAD_MESSAGE;
        VALUE(weight, k) = quick_exp(VALUE(candidate, k));
        total += VALUE(weight, k);
    }
    const floatv log_total = quick_log(total), scale = 1 / total;
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
        VALUE(weight, k) *= scale;
        VALUE(candidate, k) = is_live(old_value(own, k))
                                  ? larger(VALUE(candidate, k) - log_total, log_floor)
                                  : (floatv)DEAD_MESSAGE;
    }
}

INLINE void normalise_linear(lanes own, scratch_row candidate, scratch_row weight) {
    floatv total = FLT_MIN;
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
        VALUE(weight, k) = is_live(old_value(own, k)) ? VALUE(weight, k) : (floatv)0;
        total += VALUE(weight, k);
    }
    const floatv scale = 1 / total;
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
        VALUE(candidate, k) =
            is_live(old_value(own, k)) ? log_ratio(VALUE(weight, k), total) : (floatv)DEAD_MESSAGE;
        VALUE(weight, k) *= scale;
    }
}

/* `lean` has the logs of the weights with which it starts, unless it is `warm`. */
INLINE void start_message(lanes own, scratch_row lean, scratch_row unary, bool warm, bp_step step) {
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) {
        VALUE(lean, k) =
            (warm ? is_live(old_value(own, k)) : NONE) ? old_value(own, k) : VALUE(lean, k);
        store(VALUE(unary, k) > 0.5f * DEAD_STATE ? (floatv)0 : (floatv)DEAD_MESSAGE,
              own.values + k * LANES);
    }
    normalise(own, lean, spare_of(own, lean), step.log_floor);
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) store(VALUE(lean, k), own.values + k * LANES);
}

INLINE bool is_linear(lanes own) {
    return !MAX_PRODUCT && !BY_RULE && own.flags & BUNDLE_LINEAR;
}

/* The first step of an update. Returns what the second needs. */
INLINE uint take_cavities(lanes own, global const float *cavities, scratch_row candidate) {
    return fetch_cavities(own, cavities, spare_of(own, spare_of(own, candidate)), is_linear(own));
}

INLINE void work_out(lanes own, scratch_row candidate, uint last, bp_step step, STATE state) {
    const scratch_row weight = spare_of(own, candidate), cavity = spare_of(own, weight);
#if BY_RULE
    contract_by_rule(own, candidate, cavity, last, step, state);
    normalise(own, candidate, weight, step.log_floor);
#else
    if (is_linear(own)) {
        contract(own, candidate, weight, cavity, last, true, 1);
        normalise_linear(own, candidate, weight);
#if SPLIT
    } else if (own.flags & BUNDLE_SPLIT) {
        contract_pieces(own, candidate);
        normalise(own, candidate, weight, step.log_floor);
#endif
#if COMPACT
    } else if (own.flags & (BUNDLE_POTTS | BUNDLE_ROWS)) {
        const float scale = MAX_PRODUCT ? step.scale : 1;
        if (own.flags & BUNDLE_POTTS)
            contract_potts(own, candidate, cavity, scale * table_entry(own, 0),
                           scale * table_entry(own, 1));
        else
            contract_rows(own, candidate, weight, cavity, scale);
        normalise(own, candidate, weight, step.log_floor);
#endif
    } else {
        contract(own, candidate, weight, cavity, last, false, step.scale);
        UNROLL for (uint k = 0; !MAX_PRODUCT && k < STATES_OF(own); k++) VALUE(candidate, k) +=
            quick_log(VALUE(weight, k));
        normalise(own, candidate, weight, step.log_floor);
    }
#endif
}

INLINE floatv residual_of(lanes own, scratch_row candidate) {
    floatv residual = 0; /* with two states, both differ by the same amount */
    UNROLL for (uint k = BINARY; k < STATES_OF(own); k++) residual =
        larger(residual, fabs(VALUE(spare_of(own, candidate), k) - quick_exp(old_value(own, k))));
    return own.used ? residual : (floatv)0;
}

INLINE floatv log_change(lanes own, scratch_row candidate, uint k) {
    return VALUE(candidate, k) - old_value(own, k);
}

/* The largest change in the log of a probability. */
INLINE floatv change_of(lanes own, scratch_row candidate, bool less_rounding) {
    floatv change = 0;
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) change =
        larger(change, less_rounding ? sure_change(old_value(own, k), VALUE(candidate, k))
                                     : fabs(log_change(own, candidate, k)));
    return change;
}

INLINE void damp(lanes own, scratch_row candidate, bp_step step) {
    UNROLL for (uint k = 0; k < STATES_OF(own); k++) VALUE(candidate, k) +=
        step.damping * (old_value(own, k) - VALUE(candidate, k));
    normalise(own, candidate, spare_of(own, candidate), step.log_floor);
}
