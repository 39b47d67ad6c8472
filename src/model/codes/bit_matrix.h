/* A dense matrix over GF(2), and Gaussian elimination on it. */
#ifndef SETTLE_MODEL_CODES_BIT_MATRIX_H
#define SETTLE_MODEL_CODES_BIT_MATRIX_H

#include "base/pool.h"

#include <stdint.h>

typedef struct {
    size_t rows, pitch; /* the words in a row */
    uint64_t *words;

    /* After elimination: the rows that are independent of those before them, and the pivot of each.
     */
    uint32_t rank, *basis, *pivot;
} bit_matrix;

/* All zeros. A failure shows in `owner`. */
bit_matrix bit_matrix_new(size_t rows, size_t columns, pool *owner);

static inline bool bit_matrix_at(const bit_matrix *self, size_t row, size_t column) {
    return self->words[row * self->pitch + column / 64] >> column % 64 & 1;
}
static inline void bit_matrix_flip(const bit_matrix *self, size_t row, size_t column) {
    self->words[row * self->pitch + column / 64] ^= (uint64_t)1 << column % 64;
}

/* Clears the pivots of earlier rows from each row, whose last one is then its own pivot. Columns
 * before `first_column` only follow along, and hold no pivot. */
void bit_matrix_eliminate(bit_matrix *self, size_t first_column);
/* After that, clears the pivots of later rows from the basis too. */
void bit_matrix_back_substitute(const bit_matrix *self);

#endif
