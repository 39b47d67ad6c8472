/* Randomised BP (Van der Merwe et al. 2019): each unconverged message is updated with probability
 * `high` while the unconverged count falls by a tenth an iteration, and `low` otherwise. */
#include "bp_common.cl"

INLINE maskv selected(message_view message, bp_step step, const STATE state) {
    const float low = state->parameter[0], high = state->parameter[1];
    const bool falling =
        step.iteration == 0 || (float)state->now.unconverged < 0.9f * (float)state->previous;
    return message.unconverged & (message.random < (falling ? high : low));
}
