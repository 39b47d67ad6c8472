/* Splash and ColorWave: a pass updates every message into the variables of one ring, the rings
 * being those that graph_regions.cl has drawn around the largest residuals. */
#include "bp_common.cl"

INLINE maskv selected(message_view message, bp_step step, const STATE state) {
    return message.ring == (int)step.pass;
}
