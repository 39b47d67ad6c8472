/* graph_update.cl for RATIOS, where a message and a cavity are each the one float p0 / p1. From the
 * cavity c and the table t, the candidate is
 *
 *     (t00 c + t01) / (t10 c + t11)
 *
 * with no exp or log. It lies within the table's own range, whatever c is. */
/* Interface 6 */
#include "graph_lanes.cl"

/* `lean` has the logs of the weights with which it starts, unless it is `warm`. */
INLINE void start_message(lanes own, scratch_row lean, scratch_row unary, bool warm, bp_step step) {
    const floatv old = stored_value(own, 0), fresh = quick_exp(VALUE(lean, 0) - VALUE(lean, 1)),
                 message = (warm ? old > 0 : NONE) ? old : fresh;
    const maskv is_free = smaller(VALUE(unary, 0), VALUE(unary, 1)) > 0.5f * DEAD_STATE;
    store(is_free ? message : (floatv)FIXED_RATIO, own.values);
}

INLINE uint take_cavities(lanes own, global const float *cavities, scratch_row candidate) {
    *candidate = gather(cavities, own.links + 1 + own.lane);
    return 0;
}

INLINE void work_out(lanes own, scratch_row candidate, uint last, bp_step step, STATE state) {
    const floatv ratio = (table_entry(own, 0) * *candidate + table_entry(own, 1)) /
                         (table_entry(own, 2) * *candidate + table_entry(own, 3));
    *candidate = stored_value(own, 0) > 0 ? ratio : (floatv)FIXED_RATIO;
}

INLINE floatv residual_of(lanes own, scratch_row candidate) {
    const floatv is = fabs(*candidate), was = fabs(stored_value(own, 0));
    return own.used ? fabs(is - was) / ((1 + is) * (1 + was)) : (floatv)0;
}

INLINE floatv log_change(lanes own, scratch_row candidate, uint k) {
    return k == 0 ? log_ratio(fabs(*candidate), fabs(stored_value(own, 0))) : (floatv)0;
}

/* The log of the less likely state changes most. What rounding could account for grows with the
 * size of that log, as in sure_change(), and the ratio's exponent tells that well enough. */
INLINE floatv change_of(lanes own, scratch_row candidate, bool less_rounding) {
    const floatv is = fabs(*candidate), was = fabs(stored_value(own, 0)),
                 depth = fabs(to_floatv(as_intv(was) - as_int(1.0f))) * (0x1p-23f * M_LN2_F),
                 change = fabs(is - was) / (smaller(is, was) * (1 + smaller(was, 1 / was)));
    return less_rounding ? change - 4 * FLT_EPSILON * depth : change;
}

INLINE void damp(lanes own, scratch_row candidate, bp_step step) {
    *candidate *= quick_exp(-step.damping * log_change(own, candidate, 0));
}
