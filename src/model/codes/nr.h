/* The codes of 5G New Radio, by their information bits k and their sent bits n. */
#ifndef SETTLE_MODEL_CODES_NR_H
#define SETTLE_MODEL_CODES_NR_H

#include "model/codes/code.h"

typedef struct {
    uint32_t k, n;
    uint32_t base_graph; /* 1 or 2; 0 for the standard's choice */
    uint32_t redundancy_version;
    uint32_t symbol_bits; /* the rows of the interleaver; they must divide n */
} nr_terms;

/* Blocks whose parity bits are not sent are left out, with their checks. */
bool nr_ldpc_code(code_model *code, pool *owner, nr_terms terms, settle_error *error);
/* `crc_bits` is 0, 6, 11, 16 or 24. */
bool nr_polar_code(code_model *code, pool *owner, uint32_t k, uint32_t n, uint32_t crc_bits,
                   settle_error *error);

#endif
