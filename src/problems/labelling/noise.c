#include "problems/labelling/noise.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK = 8, AROUND = 8, REACHES = 3, FEW_BLOCKS = 3 };
static const double SALTED = 0.005; /* of the pixels, lone and at an end of the range */

typedef struct {
    double level;              /* the mean of its pixels */
    double roughness[REACHES]; /* at each reach; for white noise, about its deviation */
} block;

typedef struct {
    block *blocks;
    size_t count;
    double *room; /* for a number from each */
} block_list;

/* At a level, the variance is `least`, or what the line gives if that is more. */
typedef struct {
    double least, at_zero, slope;
} noise_curve;

/* Immerkaer's mask (1996), which no smooth shading gets through, with its taps `reach` apart. */
static double roughness_at(const image *grey, size_t pixel, size_t reach) {
    double sum = 0;
    for (size_t tap = 0; tap < 3; tap++) {
        const float *at =
            grey->values + pixel - reach * grey->cols - reach + tap * reach * grey->cols;
        sum += (tap == 1 ? -2.0 : 1.0) * (at[0] - 2.0 * at[reach] + at[2 * reach]);
    }
    return fabs(sum) * sqrt(M_PI / 2) / 6;
}

/* False if it is partly flat, as where a picture is padded or burnt out. */
static bool measure_block(const image *grey, size_t corner, size_t rows, size_t cols, block *out) {
    const double share = 1 / (double)(rows * cols);
    size_t flat = 0;
    *out = (block){0};
    for (size_t i = 0; i < rows * cols; i++) {
        const size_t pixel = corner + i / cols * grey->cols + i % cols;
        out->level += share * grey->values[pixel];
        for (size_t r = 0; r < REACHES; r++) {
            const double roughness = roughness_at(grey, pixel, r + 1);
            out->roughness[r] += share * roughness;
            flat += r == 0 && roughness < 1e-7;
        }
    }
    return 4 * flat <= rows * cols;
}

/* It finds none in a drawing, where nearly all are flat. */
static void measure_blocks(const image *grey, block_list *out) {
    const size_t margins = 2 * (size_t)REACHES;
    out->count = 0;
    if (size_min(grey->rows, grey->cols) <= margins)
        return;
    const size_t rows = size_min(grey->rows - margins, BLOCK),
                 cols = size_min(grey->cols - margins, BLOCK);
    size_t all = 0;
    for (size_t top = REACHES; top + rows + REACHES <= grey->rows; top += rows)
        for (size_t left = REACHES; left + cols + REACHES <= grey->cols; left += cols, all++)
            out->count +=
                measure_block(grey, top * grey->cols + left, rows, cols, &out->blocks[out->count]);
    out->count = 10 * out->count < all ? 0 : out->count;
}

/* Detail adds to the roughness, so the noise shows in the calmer blocks. */
static double calm_roughness(block_list of, size_t reach) {
    const double quartile_of_noise = 0.9;
    for (size_t i = 0; i < of.count; i++)
        of.room[i] = of.blocks[i].roughness[reach - 1];
    qsort(of.room, of.count, sizeof *of.room, compare_numbers);
    return of.count ? of.room[of.count / 4] / quartile_of_noise : 0;
}

/* White noise is as rough at any reach, and detail about twice as rough at twice the reach. Noise
 * that demosaicing, compression or a scanner has smeared leaps with the reach, and levels off. */
static double calm_variance(block_list of) {
    const double near = calm_roughness(of, 1), middle = calm_roughness(of, 2),
                 far = calm_roughness(of, 3), detail = (middle * middle - near * near) / 3;
    return middle > 2 * near && far < 1.35 * middle ? pow(fmax(middle, far), 2)
                                                    : fmax(near * near - fmax(detail, 0), 0);
}

/* The median variance of the blocks at these levels that hold only white noise, and their mean
 * level. False if there are too few. */
static bool variance_within(block_list of, interval levels, double *variance, double *level) {
    size_t count = 0;
    double sum = 0;
    for (const block *at = of.blocks; at < of.blocks + of.count; at++)
        if (at->level >= levels.low && at->level <= levels.high &&
            at->roughness[2] < 1.25 * at->roughness[0]) {
            of.room[count++] = at->roughness[0];
            sum += at->level;
        }
    if (count < FEW_BLOCKS)
        return false;
    qsort(of.room, count, sizeof *of.room, compare_numbers);
    *variance = pow(of.room[count / 2], 2);
    *level = sum / (double)count;
    return true;
}

/* Where photons are counted, the variance grows in line with the level. */
static noise_curve fit_curve(block_list of) {
    const double calm = calm_variance(of);
    double low = INFINITY, high = -INFINITY, dark, dark_level, bright, bright_level;
    for (size_t i = 0; i < of.count; i++) {
        low = fmin(low, of.blocks[i].level);
        high = fmax(high, of.blocks[i].level);
    }
    if (!(high > low) ||
        !variance_within(of, (interval){low, (2 * low + high) / 3}, &dark, &dark_level) ||
        !variance_within(of, (interval){(low + high) / 2, high}, &bright, &bright_level) ||
        bright < 2 * dark)
        return (noise_curve){.least = calm};
    const double slope = (bright - dark) / (bright_level - dark_level);
    return (noise_curve){fmin(calm, dark), dark - slope * dark_level, slope};
}

static size_t mirrored(size_t at, size_t place, size_t size) {
    return at + place == 0 ? size > 1 : at + place > size ? at - (size > 1) : at + place - 1;
}

static void sort_neighbours(const image *grey, size_t pixel, float sorted[AROUND]) {
    const size_t row = pixel / grey->cols, col = pixel % grey->cols;
    for (size_t count = 0; count < AROUND; count++) {
        const size_t place = count + (count >= AROUND / 2);
        const float value = grey->values[mirrored(row, place / 3, grey->rows) * grey->cols +
                                         mirrored(col, place % 3, grey->cols)];
        size_t at = count;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
}

/* An impulse lies far beyond all of its neighbours but one, for the noise and for how those differ.
 * So lines, corners and textures have none. In `mended` it gets their median. */
static void find_impulses(const image *grey, noise_curve curve, pixel_noise *out, float *mended) {
    const size_t count = grey->rows * grey->cols;
    const float *values = grey->values;
    float darkest = INFINITY, brightest = -INFINITY, around[AROUND];
    for (size_t i = 0; i < count; i++) {
        darkest = fminf(darkest, values[i]);
        brightest = fmaxf(brightest, values[i]);
    }
    double grains = 0;
    for (size_t i = 0; i < count; i++) {
        sort_neighbours(grey, i, around);
        const float low = around[1], high = around[AROUND - 2];
        const double deviation =
                         sqrt(fmax(curve.least, curve.at_zero + curve.slope * (low + high) / 2)),
                     margin = 3 * deviation + 2 * (high - low);
        out[i] =
            (pixel_noise){(float)deviation, values[i] > high + margin || values[i] < low - margin};
        grains += out[i].is_impulse && (values[i] == darkest || values[i] == brightest);
        mended[i] = around[AROUND / 2];
    }
    /* Where there is salt and pepper, its grains also lie side by side. */
    const bool salted = grains > SALTED * (double)count;
    for (size_t i = 0; i < count; i++) {
        out[i].is_impulse |= salted && (values[i] == darkest || values[i] == brightest);
        mended[i] = out[i].is_impulse ? mended[i] : values[i];
    }
}

/* Impulses would pass for noise, and noise for impulses, so it looks for those twice. */
bool noise_estimate(const image *grey, pixel_noise *out, settle_error *error) {
    const size_t most = divide_up(grey->rows, BLOCK) * divide_up(grey->cols, BLOCK);
    pool scratch = {0};
    block_list found = {pool_array(&scratch, block, most), 0, pool_array(&scratch, double, most)};
    image mended;
    const bool ok = image_init(&mended, &scratch, grey->rows, grey->cols, 1, error);
    if (ok) {
        find_impulses(grey, (noise_curve){0}, out, mended.values);
        measure_blocks(&mended, &found);
        find_impulses(grey, fit_curve(found), out, mended.values);
    }
    pool_free(&scratch);
    return ok;
}
