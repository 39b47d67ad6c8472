/* ColorExtract (Hou et al. 2020): an unconverged message is updated only if it has the largest
 * residual of its own factor's partition. */
#include "bp_common.cl"

INLINE maskv selected(message_view message, bp_step step, const STATE state) {
    return message.unconverged & message.is_largest & message.leads_factor;
}
