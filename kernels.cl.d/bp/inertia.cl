/* Inertia, and the levels of it that `auto` chooses for each variable. In logs, a visit sets
 *
 *     B = (unary + incoming messages + a A) / (1 + a),     A = A + rho (B - A)
 *
 * for the belief B and its anchor A. The fixed points are BP's for any a and rho. The first levels
 * raise a; the rest slow the anchor. */
/* Interface 6 */
#include "bp_common.cl"

enum { FULL_INERTIA_LEVEL = 3, FRUSTRATED_LEVEL = 8, TOP_LEVEL = 12 };

/* What holds a belief back. */
typedef struct {
    floatv pull;    /* a / (1 + a) */
    floatv rate;    /* rho */
    maskv anchored; /* that is below 1; if not, the anchor is the last belief */
    bool is_rough;  /* B need only be near that mean */
} inertia_terms;

/* x, of which a is a multiple: 0, 1/4, 1/2, 1. */
INLINE floatv inertia_at(floatv level, bp_step step) {
    if (!step.adaptive)
        return step.inertia;
    return level >= FULL_INERTIA_LEVEL ? (floatv)1 : level * 0.25f;
}

/* rho: 0.7 times less on each further level. */
INLINE floatv anchor_rate_at(floatv level) {
    if (!some(level > FULL_INERTIA_LEVEL))
        return 1;
    return quick_exp(-0.357f * larger(level - FULL_INERTIA_LEVEL, 0));
}

/* Ends a variable's window, and returns whether it oscillates: it kept moving, and yet got less
 * than half as far as it travelled. One that drifts steadily needs time, and inertia would only
 * slow it. */
INLINE maskv end_window(floatv signature, floatv window_start, floatv path, bp_step step,
                        STATE state) {
    const floatv gone = fabs(signature - window_start);
    const maskv oscillates = (path > BP_WINDOW * step.tolerance) & (gone < 0.5f * path);
    if (some(oscillates))
        state->last_oscillation = step.iteration + 1;
    if (some((gone > BP_WINDOW * step.threshold) & (gone >= 0.5f * path)))
        state->last_drift = step.iteration + 1;
    return oscillates;
}

/* Weights without pattern, so that no motion of a belief leaves its signature still. */
INLINE floatv signature_term(floatv log_belief, uint state) {
    const float golden = (float)state * 0.618034f;
    return (1 - 2 * (golden - (float)(int)golden)) * larger(log_belief, -12.0f);
}
