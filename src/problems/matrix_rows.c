#include "problems/matrix_rows.h"

#include "base/files.h"
#include "base/numbers.h"

/* Rows that are read together, which keeps the transposed writes in the cache. */
enum { TILE = 32 };

/* The file may be far larger than memory. */
static void release_rows(const ndarray *square, size_t first, size_t count) {
    const size_t row = square->shape[0] * square->item_size;
    if (square->mapped && !square->fortran)
        mapping_release(square->data + first * row, count * row);
}

static bool read_own_rows(float *values, const ndarray *square, slab rows, settle_error *error) {
    const size_t n = rows.whole;
    for (size_t i = 0; i < rows.count; i += TILE) {
        const size_t count = size_min(TILE, rows.count - i);
        if (!ndarray_read_finite(square, (rows.first + i) * n, count * n, values + i * n, error))
            return false;
        release_rows(square, rows.first + i, count);
    }
    return true;
}

/* Takes in the same columns of every row, through a `tile` of them. Returns whether they differ. */
static bool average_with_columns(float *values, const ndarray *square, slab rows, float *tile) {
    const size_t n = rows.whole;
    bool differ = false;
    for (size_t first = 0; first < n; first += TILE) {
        const size_t count = size_min(TILE, n - first);
        for (size_t j = 0; j < count; j++)
            ndarray_part_to_floats(square, (first + j) * n + rows.first, rows.count,
                                   tile + j * rows.count);
        release_rows(square, first, count);
        for (size_t i = 0; i < rows.count; i++)
            for (size_t j = 0; j < count; j++) {
                float *entry = &values[i * n + first + j];
                differ |= entries_differ(*entry, tile[j * rows.count + i]);
                *entry = (*entry + tile[j * rows.count + i]) / 2;
            }
    }
    return differ;
}

bool matrix_rows_read(interaction *out, const ndarray *square, slab rows, pool *owner,
                      matrix_losses *lost, settle_error *error) {
    const size_t n = rows.whole;
    if (rows.count * n > (size_t)MAX_DENSE * MAX_DENSE)
        return fail_input(error, "%s: it is %s, and a rank may hold 2^34 entries; use more ranks",
                          square->name, ndarray_shape(square).text);
    float *values = pool_array(owner, float, rows.count *n),
          *tile = pool_array(owner, float, TILE *rows.count);
    if (!pool_ok(owner, error) || !read_own_rows(values, square, rows, error))
        return false;
    lost->asymmetry = ranks_any(rows.ranks, average_with_columns(values, square, rows, tile));
    pool_release(owner, tile);
    bool varies = false;
    for (size_t i = 0; i < rows.count; i++) {
        varies |= entries_differ(values[i * n + rows.first + i], (float)ndarray_at(square, 0));
        values[i * n + rows.first + i] = 0;
    }
    lost->diagonal = ranks_any(rows.ranks, varies);
    *out = (interaction){INTERACTION_DENSE, (uint32_t)n, out->layers, values, .held = rows};
    return true;
}
