/* Partition extraction (Sun, Hou and Wang). A factor's partition is every message into one of its
 * variables. A message is updated if it is unconverged and has the largest residual of some
 * partition: it is the largest into its target, and that target leads some factor. */
#include "bp_common.cl"

INLINE maskv selected(message_view message, bp_step step, const STATE state) {
    return message.unconverged & message.is_largest & message.leads_somewhere;
}
