#include "imaging/picture.h"

#include "base/numbers.h"

#include <math.h>

rgb *picture_new(settle_result *result, const char *name, size_t rows, size_t cols) {
    return result_add(result, name, SETTLE_UINT8, rows, cols, 3);
}

static uint8_t to_byte(double level) {
    return (uint8_t)(level > 0 ? level < 1 ? 255 * level + 0.5 : 255 : 0);
}

rgb label_colour(int32_t label) {
    /* Okabe and Ito's colours, which people with colour blindness can tell apart. */
    static const rgb first[] = {{0, 114, 178},  {230, 159, 0},   {0, 158, 115},  {213, 94, 0},
                                {86, 180, 233}, {204, 121, 167}, {240, 228, 66}, {40, 40, 40}};
    if (label < 0)
        return (rgb){200, 200, 200};
    if ((size_t)label < COUNT_OF(first))
        return first[label];
    return (rgb){(uint8_t)(label * 97), (uint8_t)(label * 151 + 60), (uint8_t)(label * 211 + 120)};
}

rgb grey_colour(double level) {
    return (rgb){to_byte(level), to_byte(level), to_byte(level)};
}

rgb mix_colours(rgb a, rgb b, double share_of_b) {
    return (rgb){to_byte((a.red + share_of_b * (b.red - a.red)) / 255),
                 to_byte((a.green + share_of_b * (b.green - a.green)) / 255),
                 to_byte((a.blue + share_of_b * (b.blue - a.blue)) / 255)};
}

rgb ramp_colour(double level) {
    static const rgb stops[] = {
        {50, 10, 90}, {55, 85, 140}, {35, 145, 140}, {95, 200, 100}, {250, 230, 40}};
    const double along = fmin(fmax(level, 0), 0.9999) * 4;
    return mix_colours(stops[(int)along], stops[(int)along + 1], along - floor(along));
}

rgb pixel_colour(const image *from, size_t pixel) {
    const float *value = from->values + pixel * from->channels;
    return (rgb){to_byte(value[0]), to_byte(value[1 % from->channels]),
                 to_byte(value[2 % from->channels])};
}

void picture_of_image(settle_result *result, const char *name, const image *from) {
    rgb *pixels = picture_new(result, name, from->rows, from->cols);
    for (size_t i = 0; pixels && i < from->rows * from->cols; i++)
        pixels[i] = pixel_colour(from, i);
}

/* All of an image's array, and of a volume's the middle slice, gathered from the ranks that have
 * it. NULL if there is no such array, or if it is too large for that. */
static const void *middle_slice(settle_result *result, const char *name, size_t sites) {
    const size_t most_gathered = 1 << 24;
    const settle_array *array = settle_result_array(result, name);
    const slab part = result->part;
    if (!array || (part.ranks && sites > most_gathered))
        return NULL;
    const size_t item = array_item_bytes(array), held = array_items(array);
    if (!part.ranks)
        return (const char *)array->data + held / sites / 2 * sites * item;
    const size_t layer = held / part.count, own = part.first * layer,
                 start = part.whole * layer / sites / 2 * sites, first = size_max(own, start),
                 end = size_min(own + held, start + sites);
    char *slice = pool_alloc(&result->memory, sites, item);
    if (slice && first < end)
        memcpy(slice + (first - start) * item, (const char *)array->data + (first - own) * item,
               (end - first) * item);
    if (slice)
        ranks_overlay(part.ranks, slice, sites * item);
    return slice;
}

void picture_of_labels(settle_result *result, size_t rows, size_t cols) {
    const int32_t *labels = middle_slice(result, ARRAY_LABELS, rows * cols);
    rgb *pixels = labels ? picture_new(result, "labels.png", rows, cols) : NULL;
    for (size_t i = 0; pixels && i < rows * cols; i++)
        pixels[i] = label_colour(labels[i]);
}

/* Draws an array by site, shrunk so that a pixel stands for a square block. */
static void draw_map(settle_result *result, const char *array, const char *name, size_t rows,
                     size_t cols, rgb (*colour)(double mean, double largest)) {
    const size_t longest_side = 400, block = divide_up(size_max(rows, cols), longest_side);
    const float *values = middle_slice(result, array, rows * cols);
    rgb *pixel =
        values ? picture_new(result, name, divide_up(rows, block), divide_up(cols, block)) : NULL;
    for (size_t top = 0; pixel && top < rows; top += block)
        for (size_t left = 0; left < cols; left += block) {
            double sum = 0, largest = 0;
            for (size_t r = top; r < size_min(top + block, rows); r++)
                for (size_t c = left; c < size_min(left + block, cols); c++) {
                    sum += values[r * cols + c];
                    largest = fmax(largest, values[r * cols + c]);
                }
            *pixel++ = colour(sum / (double)(block * block), largest);
        }
}

static rgb error_colour(double mean, double largest) {
    (void)mean;
    return ramp_colour(log(fmax(largest, 1e-3) / 1e-3) / log(300));
}

static rgb unconverged_colour(double mean, double largest) {
    return largest > 0 ? mix_colours((rgb){245, 150, 90}, (rgb){130, 0, 20}, fmin(mean / 4, 1))
                       : grey_colour(0.96);
}

void picture_of_errors(settle_result *result, size_t rows, size_t cols) {
    draw_map(result, ARRAY_ERRORS, "errors.png", rows, cols, error_colour);
}

void picture_of_unconverged(settle_result *result, size_t rows, size_t cols) {
    draw_map(result, ARRAY_UNCONVERGED, "unconverged.png", rows, cols, unconverged_colour);
}

/* A line is yellow on one side and dark on the other, so that it shows on any colour. */
void picture_of_boundaries(settle_result *result, const image *photo) {
    const size_t rows = photo->rows, cols = photo->cols, width = 1 + size_max(rows, cols) / 1000;
    const int32_t *labels = result_data(result, ARRAY_LABELS);
    rgb *pixels = picture_new(result, "boundaries.png", rows, cols);
    for (size_t y = 0; pixels && y < rows; y++)
        for (size_t x = 0; x < cols; x++) {
            const size_t at = y * cols + x;
            const bool before = (x + width < cols && labels[at + width] != labels[at]) ||
                                (y + width < rows && labels[at + width * cols] != labels[at]),
                       after = (x >= width && labels[at - width] != labels[at]) ||
                               (y >= width && labels[at - width * cols] != labels[at]);
            pixels[at] =
                before ? (rgb){255, 230, 0}
                       : mix_colours(pixel_colour(photo, at), grey_colour(0), after ? 0.7 : 0);
        }
}
