/* Decodes or encodes the frames that a user has given a code. */
#ifndef SETTLE_SOLVERS_CODES_GIVEN_FRAMES_H
#define SETTLE_SOLVERS_CODES_GIVEN_FRAMES_H

#include "model/codes/encoder.h"
#include "solvers/codes/receiver.h"

bool decode_given(receiver *input, monitor *watch, settle_error *error);
bool encode_given(const encoder *source, const code_model *code, settle_result *result,
                  settle_error *error);

#endif
