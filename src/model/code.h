/* A binary parity-check code, and the frames to decode with it. */
#ifndef SETTLE_MODEL_CODE_H
#define SETTLE_MODEL_CODE_H

#include "base/pool.h"

#include <stdint.h>

typedef struct {
    uint32_t bits, checks;
    uint32_t *first_bit; /* checks + 1 offsets into bit_of */
    uint32_t *bit_of;    /* by edge */

    size_t frames;
    float *llr; /* frames x bits, ln p(0) / p(1); NULL to simulate BPSK over Gaussian noise */
    const double *ebn0_db;
    size_t points;
    size_t frame_errors; /* a point ends early at this many; 0 for never */
} code_model;

/* Fills in a code whose bits and checks are set, from the places of its matrix's ones. */
bool code_from_ones(code_model *code, pool *owner, const uint32_t *checks, const uint32_t *bits,
                    size_t count, settle_error *error);

/* The rank over GF(2): checks may be dependent, and the rate is (bits - rank) / bits. */
bool code_rank(const code_model *code, uint32_t *rank, settle_error *error);
/* Swaps bits and checks. */
bool code_transpose(code_model *code, pool *owner, settle_error *error);

#endif
