#include "model/codes/bit_matrix.h"

#include "base/numbers.h"

bit_matrix bit_matrix_new(size_t rows, size_t columns, pool *owner) {
    const size_t pitch = divide_up(columns, 64);
    return (bit_matrix){rows, pitch, pool_array(owner, uint64_t, size_times(rows, pitch)),
                        .basis = pool_array(owner, uint32_t, rows),
                        .pivot = pool_array(owner, uint32_t, rows)};
}

/* Clears from a row the pivots of the basis from `first` on. No row has ones past its pivot. */
static void clear_pivots(const bit_matrix *self, size_t row, size_t first) {
    uint64_t *own = self->words + row * self->pitch;
    for (size_t i = first; i < self->rank; i++) {
        if (!bit_matrix_at(self, row, self->pivot[i]))
            continue;
        const uint64_t *other = self->words + self->basis[i] * self->pitch;
        for (size_t w = 0, end = self->pivot[i] / 64 + 1; w < end; w++)
            own[w] ^= other[w];
    }
}

void bit_matrix_eliminate(bit_matrix *self, size_t first_column) {
    for (uint32_t row = 0; row < self->rows; row++) {
        clear_pivots(self, row, 0);
        size_t end = 64 * self->pitch;
        while (end > first_column && !bit_matrix_at(self, row, end - 1))
            end -= self->words[row * self->pitch + (end - 1) / 64] ? 1 : 64;
        if (end > first_column) {
            self->basis[self->rank] = row;
            self->pivot[self->rank++] = (uint32_t)(end - 1);
        }
    }
}

void bit_matrix_back_substitute(const bit_matrix *self) {
    for (size_t i = self->rank; i-- > 0;)
        clear_pivots(self, self->basis[i], i + 1);
}
