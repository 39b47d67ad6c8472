#include "problems/grouping/edge_elements.h"

#include "base/numbers.h"
#include "imaging/filters.h"
#include "io/text/headings.h"

#include <math.h>

enum { CELLS_A_SIDE = 128 }; /* an image gives at most one element in each cell */

static bool add(settle_model *model, elements *out, const double values[3], settle_error *error) {
    if (!pool_grow(&model->memory, out->all, out->count + 1))
        return pool_ok(&model->memory, error);
    out->all[out->count++] = (element){(float)values[0], (float)values[1], (float)values[2]};
    return true;
}

/* Sobel's, so the result is the change over one pixel, times 8. */
static double gradient_at(const image *grey, size_t r, size_t c, double *angle) {
    double along = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            const double value =
                grey->values[clamped(r, dy, grey->rows) * grey->cols + clamped(c, dx, grey->cols)];
            along += value * dx * (dy ? 1 : 2);
            down += value * dy * (dx ? 1 : 2);
        }
    if (angle)
        *angle = atan2(down, along);
    return hypot(along, down);
}

static bool is_crest(const image *grey, size_t r, size_t c, double strength, double angle) {
    const int dx = (int)lround(cos(angle)), dy = (int)lround(sin(angle));
    return strength >
               gradient_at(grey, clamped(r, dy, grey->rows), clamped(c, dx, grey->cols), NULL) &&
           strength >=
               gradient_at(grey, clamped(r, -dy, grey->rows), clamped(c, -dx, grey->cols), NULL);
}

/* In each cell, the strongest crest of the gradient, if it has a fifth of the strongest of all. */
static bool from_image(settle_model *model, elements *out, pool *scratch, settle_error *error) {
    image grey;
    if (!input_image(model, "file", &grey, scratch, error) ||
        !image_to_grey(&grey, &grey, scratch, error))
        return false;
    const size_t side = size_max(3, size_max(grey.rows, grey.cols) / CELLS_A_SIDE);
    if (!image_smooth(&grey, (double)side / 2, INFINITY, error))
        return false;
    double strongest = 0.02;
    for (size_t i = 0; i < grey.rows * grey.cols; i++)
        strongest = fmax(strongest, gradient_at(&grey, i / grey.cols, i % grey.cols, NULL));
    for (size_t top = 0; top < grey.rows; top += side)
        for (size_t left = 0; left < grey.cols; left += side) {
            double best = strongest / 5, found[3] = {-1}, angle = 0;
            for (size_t r = top; r < size_min(top + side, grey.rows); r++)
                for (size_t c = left; c < size_min(left + side, grey.cols); c++) {
                    const double strength = gradient_at(&grey, r, c, &angle);
                    if (strength <= best || !is_crest(&grey, r, c, strength, angle))
                        continue;
                    best = strength;
                    memcpy(found, (double[]){(double)c, (double)r, angle + M_PI / 2}, sizeof found);
                }
            if (found[0] >= 0 && !add(model, out, found, error))
                return false;
        }
    return true;
}

static bool from_array(settle_model *model, elements *out, pool *scratch, settle_error *error) {
    ndarray array;
    if (!input_array(model, "file", &array, scratch, error))
        return false;
    if (array.rank != 2 || array.shape[1] != 3 || array.shape[0] > MAX_VARIABLES)
        return fail_input(error, "%s: it is %s, and must be n x 3 (x, y, angle), with n up to %d",
                          array.name, ndarray_shape(&array).text, MAX_VARIABLES);
    if (!ndarray_check_finite(&array, error))
        return false;
    for (size_t i = 0; i < array.count; i += 3)
        if (!add(model, out,
                 (double[]){ndarray_at(&array, i), ndarray_at(&array, i + 1),
                            ndarray_at(&array, i + 2)},
                 error))
            return false;
    return true;
}

/* By their headings; a column with none takes the first place that is left after any index. */
static void find_columns(const headings *all, size_t columns[3]) {
    static const char *const names[][5] = {
        {"x", NULL}, {"y", NULL}, {"angle", "theta", "orientation", "direction", NULL}};
    for (size_t role = 0; role < 3; role++)
        columns[role] = heading_find(all, 0, names[role]);
    size_t next = cell_length(all->of[0]) == 0;
    for (size_t role = 0; role < 3; role++) {
        while (next == columns[0] || next == columns[1] || next == columns[2])
            next++;
        if (columns[role] == NO_COLUMN)
            columns[role] = next;
    }
}

static bool from_table(settle_model *model, elements *out, pool *scratch, settle_error *error) {
    size_t columns[] = {0, 1, 2};
    double values[3];
    table in;
    headings all;
    if (!table_open(&in, scratch, input_text(model, "file"), &model->warnings, error))
        return false;
    if ((headings_of_first_row(in, &all, scratch) && all.wordy) || headings_of_comment(in, &all)) {
        find_columns(&all, columns);
        in = all.body;
    }
    if (!pool_ok(scratch, error))
        return false;
    while (table_next(&in)) {
        for (size_t role = 0; role < 3; role++)
            if (!table_number(&in, columns[role], &values[role]))
                return false;
        if (!add(model, out, values, error))
            return false;
    }
    return true;
}

bool elements_read(settle_model *model, elements *out, pool *scratch, settle_error *error) {
    const char *name = input_name(model, "file");
    const bool array = input_is_array(model, "file"),
               found = !array && is_image(input_file(model, "file"));
    const bool degrees = !found && option_is(model->options, "angles", "degrees");
    if (!(array ? from_array : found ? from_image : from_table)(model, out, scratch, error))
        return false;
    for (size_t i = 0; i < out->count; i++) {
        if (degrees)
            out->all[i].angle *= (float)(M_PI / 180);
        if (!degrees && fabsf(out->all[i].angle) > 4 * M_PI)
            return fail_input(error,
                              "%s: element %zu has the angle %g; if these are degrees, set "
                              "problem.angles to \"degrees\"",
                              name, i + 1, (double)out->all[i].angle);
    }
    return out->count > 0 || fail_input(error, "%s: it has no edge elements", name);
}
