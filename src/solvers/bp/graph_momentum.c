/* Momentum, for `auto` on a model with zeros. Hard constraints pass a message round a loop
 * undiminished, and the fixed point may then lie at infinity in the logs. Two factors that share
 * two variables are enough: their messages move apart as ln t, so that sweep t still moves a belief
 * by about 1 / t. A tolerance of 1e-4 then takes thousands of sweeps, though nothing oscillates.
 *
 * So after the k-th window of a run, all messages leap on by k / (k + 1) of the way that they have
 * come since the window before, much as in Nesterov's method, and k windows do the work of k^2 / 4.
 * The share is the same for all, so they keep to the path of plain sweeps.
 *
 * Momentum would also keep a fading oscillation alive, and add up rounding. So a run starts only
 * while the check fails, and it ends when a belief oscillates or the check finds only rounding.
 * Each run that ends in oscillation doubles the pause before the next, in which that can fade. */
#include "solvers/bp/graph_engine.h"

enum { CHECK_FAILED, CHECK_PASSED, CHECK_FINE };

/* The anchors would lag far behind, so they start again from the new beliefs. */
static void leap(graph_engine *self) {
    engine *base = &self->base;
    const float k = (float)self->speed.windows - 1, share = k / (k + 1);
    base->leap = share * (1 + base->leap);
    if (self->speed.windows == 1) {
        buffer_copy(base->work, self->earlier, base->messages);
        return;
    }
    launch_on_bundles(self, self->extrapolate, all_bundles(self),
                      ARGUMENTS(STRUCT(base->step), F32(share), BUF(self->earlier)));
    believe_everywhere(self, BELIEVE_ANCHOR, base->messages, self->beliefs, self->cavities);
    base->wake_all = true;
}

static void count_window(momentum *speed, const bp_state *state) {
    const bool is_running = speed->windows > 1,
               oscillates = state->last_oscillation == state->iteration;
    if (is_running && oscillates) {
        speed->next_run = state->iteration + speed->pause;
        speed->pause += speed->pause + BP_WINDOW;
    }
    const bool is_wanted =
        is_running ? speed->verdict != CHECK_FINE
                   : speed->verdict == CHECK_FAILED && state->iteration > speed->next_run;
    speed->windows = is_wanted && !oscillates ? speed->windows + 1 : 1;
}

/* A leap waits for the next batch, so that checks and answers see the messages of a sweep. */
bool graph_advance(engine *base, uint32_t count, settle_error *error) {
    graph_engine *self = (graph_engine *)base;
    if (self->speed.windows > 0 && base->state.iteration % BP_WINDOW == 0)
        leap(self);
    if (!engine_advance(base, count, error))
        return false;
    if (base->has_momentum && base->state.iteration % BP_WINDOW == 0)
        count_window(&self->speed, &base->state);
    return true;
}

void graph_heed_check(graph_engine *self, const bp_findings *found) {
    self->speed.verdict = found->messages.moving + found->beliefs.unconverged > 0   ? CHECK_FAILED
                          : bp_is_fine(self->base.settings, found->beliefs.largest) ? CHECK_FINE
                                                                                    : CHECK_PASSED;
}
