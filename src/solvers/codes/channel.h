/* Sends codewords through a simulated channel on the device, to a receiver. */
#ifndef SETTLE_SOLVERS_CODES_CHANNEL_H
#define SETTLE_SOLVERS_CODES_CHANNEL_H

#include "solvers/codes/receiver.h"

typedef struct {
    const code_trial *trial;
    receiver end;
    channel_job job;
    buffer words; /* in slices, each in the layout of a frame */
    kernel *send;
} channel;

bool channel_plan(channel *out, pool *owner, decoder *target, settle_error *error);
/* Goes to one of the trial's points. Its noise depends on the seed and the point alone. */
void channel_tune(channel *self, double point, double rate, double beta, uint32_t seed);
/* Fills the decoder's block from `words`. */
void channel_send(channel *self, size_t first_frame, size_t frames);

#endif
