/* Measures a code's error rates: it encodes words, sends them, decodes them, and counts. */
#ifndef SETTLE_SOLVERS_CODES_SIMULATION_H
#define SETTLE_SOLVERS_CODES_SIMULATION_H

#include "model/codes/encoder.h"
#include "solvers/codes/channel.h"

typedef struct {
    const solver_context *context;
    channel link;
    const encoder *source;         /* NULL to send zeros */
    uint32_t information, counted; /* bits of a frame */

    /* In slices. */
    size_t capacity;
    uint32_t *message, *word, *sent, *truth;
    buffer device_truth;
} simulation;

bool simulation_plan(simulation *out, const solver_context *context, decoder *target,
                     const encoder *source, settle_error *error);
bool simulation_run(simulation *self, monitor *watch, settle_error *error);

#endif
