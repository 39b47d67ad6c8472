#include "problems/photo/label_image.h"

#include "base/numbers.h"
#include "base/sets.h"
#include "imaging/filters.h"

#include <math.h>

bool labels_split(label_image target, uint32_t *count, settle_error *error) {
    const uint32_t cols = (uint32_t)target.cols, pixels = (uint32_t)target.rows * cols;
    int32_t *labels = target.labels;
    pool scratch = {0};
    uint32_t *parent = pool_array(&scratch, uint32_t, pixels); /* an earlier pixel of its piece */
    if (!pool_ok(&scratch, error))
        return false;
    for (uint32_t i = 0, col = 0; i < pixels; i++, col = col + 1 < cols ? col + 1 : 0) {
        parent[i] = col && labels[i - 1] == labels[i] ? parent[i - 1] : i;
        if (i < cols || labels[i - cols] != labels[i])
            continue;
        const uint32_t above = root_of(parent, i - cols), own = root_of(parent, i);
        parent[size_max(above, own)] = (uint32_t)size_min(above, own);
    }
    *count = 0;
    for (uint32_t i = 0; i < pixels; i++)
        labels[i] = parent[i] == i ? (int32_t)(*count)++ : labels[parent[i]];
    pool_free(&scratch);
    return true;
}

/* The one of `fewer` places that holds the middle of place `at` of `more`; or the other way. */
static size_t rescaled(size_t at, size_t from, size_t to) {
    return (2 * at + 1) * to / (2 * from);
}

bool labels_shrink(label_image from, bool thin, label_image *out, pool *owner,
                   settle_error *error) {
    const size_t rows = out->rows, cols = out->cols;
    out->labels = pool_array(owner, int32_t, rows * cols);
    if (!pool_ok(owner, error))
        return false;
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < cols; x++)
            out->labels[y * cols + x] = from.labels[rescaled(y, rows, from.rows) * from.cols +
                                                    rescaled(x, cols, from.cols)];
    for (size_t i = 0; thin && i < from.rows * from.cols; i++)
        if (from.labels[i] >= 0)
            out->labels[rescaled(i / from.cols, from.rows, rows) * cols +
                        rescaled(i % from.cols, from.cols, cols)] = from.labels[i];
    return true;
}

static int32_t nearest_label(const int32_t *labels, const image *small, size_t y, size_t x,
                             const float *colour) {
    const float loyalty = 1e-3F; /* a squared distance in colour that noise does not reach */
    const int32_t own = labels[y * small->cols + x];
    int32_t best = own;
    float least = INFINITY;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            const size_t at =
                clamped(y, dy, small->rows) * small->cols + clamped(x, dx, small->cols);
            float distance = labels[at] == own ? 0 : loyalty;
            for (size_t c = 0; c < small->channels; c++) {
                const float gap = small->values[at * small->channels + c] - colour[c];
                distance += gap * gap;
            }
            best = distance < least ? labels[at] : best;
            least = distance < least ? distance : least;
        }
    return best;
}

static bool is_inside(const int32_t *labels, const image *small, size_t y, size_t x) {
    bool alike = true;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            alike &=
                labels[clamped(y, dy, small->rows) * small->cols + clamped(x, dx, small->cols)] ==
                labels[y * small->cols + x];
    return alike;
}

void labels_enlarge(const int32_t *from, const image *small, const image *photo, int32_t *out) {
    for (size_t row = 0; row < photo->rows; row++) {
        const size_t y = rescaled(row, photo->rows, small->rows);
        bool inside = false;
        for (size_t col = 0, last = SIZE_MAX; col < photo->cols; col++) {
            const size_t x = rescaled(col, photo->cols, small->cols), at = row * photo->cols + col;
            inside = x == last ? inside : is_inside(from, small, y, x);
            last = x;
            out[at] = inside
                          ? from[y * small->cols + x]
                          : nearest_label(from, small, y, x, photo->values + at * photo->channels);
        }
    }
}
