/* An encoder for any code, as a list of steps: each sets a bit to the XOR of others. It works on
 * slices, words that hold one bit of each of 32 frames. */
#ifndef SETTLE_MODEL_CODES_ENCODER_H
#define SETTLE_MODEL_CODES_ENCODER_H

#include "model/codes/code.h"

enum { SLICE = 32 };

typedef struct {
    uint32_t k;
    uint32_t *places; /* of the information; of a code with checks, the first bits that are free */
    uint32_t slices;  /* that it needs: the code's bits, and then room to work in */
    uint32_t *steps;  /* each is the bit to set, a count, and that many bits */
    size_t length;
} encoder;

bool encoder_build(encoder *out, pool *owner, const code_model *code, settle_error *error);
/* Takes k slices of information, and leaves the codewords at the start of `word`. */
void encoder_run(const encoder *self, const uint32_t *information, uint32_t *word);

#endif
