#include "problems/grouping/matrix_picture.h"

#include "base/buckets.h"
#include "base/numbers.h"
#include "imaging/picture.h"

#include <math.h>

enum { PICTURE_SIDE = 400 };

/* Sums f into side x side cells, with the features in the order of their groups. */
static void sum_by_cell(const interaction *f, const uint32_t *cell_of, size_t side, double *sums) {
    const slab rows = rows_held(f);
    for (size_t i = rows.first; i < slab_end(rows); i++) {
        const listed_row row = interaction_listed(f, i);
        for (size_t at = 0; at < row.count; at++)
            sums[cell_of[i] * side + cell_of[listed_column(row, at)]] += listed_value(row, at);
    }
    ranks_combine(rows.ranks, sums, side * side, 0);
}

bool picture_of_matrix(const interaction *f, const int32_t *labels, settle_result *result,
                       settle_error *error) {
    const size_t n = f->features, side = size_min(n, PICTURE_SIDE);
    pool scratch = {0};
    uint32_t *cell_of = pool_array(&scratch, uint32_t, n);
    double *sums = pool_array(&scratch, double, size_times(side, side)), squares = 1e-300;
    rgb *pixels = picture_new(result, "matrix.png", side, side);
    buckets groups;
    for (size_t i = 0; cell_of && i < n; i++)
        cell_of[i] = labels[i] < 0 ? label_bound(f) : (uint32_t)labels[i];
    const bool ok = pool_ok(&result->memory, error) &&
                    (buckets_fill(&groups, &scratch, cell_of, NULL, n, label_bound(f) + 1) ||
                     fail_memory(error));
    for (size_t place = 0; ok && place < n; place++)
        cell_of[groups.item[place]] = (uint32_t)(place * side / n);
    if (ok)
        sum_by_cell(f, cell_of, side, sums);
    for (size_t i = 0; ok && i < side * side; i++)
        squares += sums[i] * sums[i];
    for (size_t i = 0; ok && i < side * side; i++)
        pixels[i] =
            mix_colours(grey_colour(1), sums[i] > 0 ? (rgb){178, 24, 43} : (rgb){33, 102, 172},
                        fmin(fabs(sums[i]) * (double)side / sqrt(squares) / 2, 1));
    pool_free(&scratch);
    return ok;
}
