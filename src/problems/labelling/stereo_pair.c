/* The census hardly depends on a camera's tones, so it can match a sample of patches before those
 * are known. Whole pictures would not do: each shows things that the other does not. */
#include "problems/labelling/stereo_pair.h"

#include "base/numbers.h"
#include "imaging/filters.h"

#include <stdlib.h>

enum { CENSUS_REACH = 2, PATCH_REACH = 3, PATCHES = 2048, KNOTS = 16, LEAST_MATCHES = 4 * KNOTS };

static uint32_t *census_of(const image *from, pool *scratch, settle_error *error) {
    image grey;
    uint32_t *census = pool_array(scratch, uint32_t, from->rows * from->cols);
    if (!image_to_grey(from, &grey, scratch, error) || !pool_ok(scratch, error))
        return NULL;
    for (size_t r = 0; r < grey.rows; r++)
        for (size_t c = 0; c < grey.cols; c++)
            for (int dy = -CENSUS_REACH; dy <= CENSUS_REACH; dy++)
                for (int dx = -CENSUS_REACH; dx <= CENSUS_REACH; dx++) {
                    const size_t pixel = r * grey.cols + c,
                                 other = clamped(r, dy, grey.rows) * grey.cols +
                                         clamped(c, dx, grey.cols);
                    if (dx || dy)
                        census[pixel] =
                            census[pixel] << 1 | (grey.values[other] < grey.values[pixel] - 0.004F);
                }
    return census;
}

typedef struct {
    size_t count, left[PATCHES], right[PATCHES]; /* pixels that show the same thing */
} matches;

static uint32_t patch_distance(const stereo_pair *pair, size_t row, size_t left, size_t right) {
    const size_t cols = pair->left.cols;
    uint32_t sum = 0;
    for (size_t r = row - PATCH_REACH; r <= row + PATCH_REACH; r++) {
        const uint32_t *a = pair->left_census + r * cols + left - PATCH_REACH,
                       *b = pair->right_census + r * cols + right - PATCH_REACH;
        for (size_t i = 0; i <= 2 * (size_t)PATCH_REACH; i++)
            sum += census_distance(a[i], b[i]);
    }
    return sum;
}

/* Looks both ways, and is false unless one column is clearly better than all but its neighbours. */
static bool match_patch(const stereo_pair *pair, size_t disparities, size_t row, size_t col,
                        size_t *found) {
    const size_t first = col - size_min(disparities - 1, col - PATCH_REACH),
                 count = size_min(col + disparities, pair->left.cols - PATCH_REACH) - first;
    uint32_t distances[2 * MAX_GRID_STATES];
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        distances[i] = patch_distance(pair, row, col, first + i);
        best = distances[i] < distances[best] ? i : best;
    }
    *found = first + best;
    for (size_t i = 0; i < count; i++)
        if ((i + 1 < best || i > best + 1) && 4 * distances[i] <= 5 * distances[best])
            return false;
    return true;
}

static void find_matches(const stereo_pair *pair, size_t disparities, matches *out) {
    const size_t rows = pair->left.rows, cols = pair->left.cols,
                 stride = divide_up(rows * cols, PATCHES);
    for (size_t at = 0, found; at < rows * cols; at += stride + (cols % stride == 0)) {
        const size_t row = at / cols, col = at % cols;
        if (size_min(row, rows - 1 - row) < PATCH_REACH ||
            size_min(col, cols - 1 - col) < PATCH_REACH ||
            !match_patch(pair, disparities, row, col, &found))
            continue;
        out->left[out->count] = at;
        out->right[out->count++] = row * cols + found;
    }
}

/* The mean of each equal share of these pixels, from the darkest to the brightest. */
static void find_knots(const image *from, size_t channel, const size_t *pixels, size_t count,
                       double knots[KNOTS]) {
    double sorted[PATCHES];
    for (size_t i = 0; i < count; i++)
        sorted[i] = from->values[pixels[i] * from->channels + channel];
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    for (size_t knot = 0; knot < KNOTS; knot++) {
        const size_t first = knot * count / KNOTS, end = (knot + 1) * count / KNOTS;
        knots[knot] = 0;
        for (size_t i = first; i < end; i++)
            knots[knot] += sorted[i];
        knots[knot] /= (double)(end - first);
    }
}

/* A curve through the knots, which goes on past them at its mean slope. */
static void match_tones(const image *left, image *right, size_t channel, const matches *by) {
    double from[KNOTS], to[KNOTS];
    find_knots(right, channel, by->right, by->count, from);
    find_knots(left, channel, by->left, by->count, to);
    const double span = from[KNOTS - 1] - from[0],
                 mean_slope = span > 0 ? (to[KNOTS - 1] - to[0]) / span : 1;
    for (size_t pixel = 0; pixel < right->rows * right->cols; pixel++) {
        float *value = right->values + pixel * right->channels + channel;
        size_t k = 0;
        while (k + 1 < KNOTS && from[k + 1] <= *value)
            k++;
        const double slope = *value < from[0] || k + 1 == KNOTS
                                 ? mean_slope
                                 : (to[k + 1] - to[k]) / (from[k + 1] - from[k]);
        *value = (float)(to[k] + slope * (*value - from[k]));
    }
}

bool pair_align(stereo_pair *pair, size_t disparities, pool *scratch, settle_error *error) {
    matches *found = pool_array(scratch, matches, 1);
    pair->left_census = census_of(&pair->left, scratch, error);
    pair->right_census = census_of(&pair->right, scratch, error);
    pair->reversed = false;
    if (!pair->left_census || !pair->right_census)
        return false;
    find_matches(pair, disparities, found);
    if (found->count < LEAST_MATCHES)
        return true;
    size_t leftward = 0, rightward = 0;
    for (size_t i = 0; i < found->count; i++) {
        leftward += found->right[i] < found->left[i];
        rightward += found->right[i] > found->left[i];
    }
    pair->reversed = rightward > 4 * leftward + LEAST_MATCHES / 2;
    for (size_t channel = 0; channel < pair->right.channels; channel++)
        match_tones(&pair->left, &pair->right, channel, found);
    pair->right_census = census_of(&pair->right, scratch, error);
    return pair->right_census != NULL;
}
