#include "problems/labelling/grid_input.h"

#include "base/numbers.h"
#include "imaging/filters.h"
#include "problems/labelling/mask.h"
#include "problems/labelling/state_axis.h"

#include <math.h>

enum { FEW_LABELS = 16 }; /* more whole numbers than this may be probabilities in some other unit */

static bool keys_speak_of_volume(const grid_input *in) {
    return option_number(in->model->options, "smoothness.neighbours") == 6 ||
           option_get(in->model->options, "spacing")->count == 3;
}

static size_t shorter_end(const ndarray *array) {
    return size_min(array->shape[0], array->shape[size_max(array->rank, 1) - 1]);
}

/* Whole numbers leave nothing to smooth as probabilities, so they are taken for a mask. And a mask
 * of 0 and 1 may have an axis of states, as probabilities do. */
static void recognise_mask(grid_input *in) {
    const ndarray *array = &in->array;
    ranks *all = in->model->cut.ranks;
    label_set found = {0};
    if ((in->input != PROBABILITIES && in->input != LABELS) ||
        !label_set_add(&found, array, INT32_MAX, all, NULL))
        return;
    const bool plain = array->rank == 2 || (array->rank == 3 && keys_speak_of_volume(in));
    in->certain = !found.has_unknown && largest_label(&found) <= 1;
    if (in->certain && !plain && some_end_sums_to_one(array, all))
        in->input = PROBABILITIES;
    else if (found.count > 0 && !option_given(in->model->options, "state_axis") &&
             found.count <= FEW_LABELS &&
             (plain ||
              (array->rank == 3 && shorter_end(array) > FEW_CHANNELS &&
               (found.count <= 2 || (!found.has_unknown && !some_end_has_one_total(array, all))))))
        in->input = LABELS;
}

bool guide_has_same_shape(const grid_input *in) {
    return in->guided && in->scan.rank == in->array.rank &&
           memcmp(in->scan.shape, in->array.shape, in->array.rank * sizeof(size_t)) == 0;
}

/* Three axes are an image's and its states, unless the keys or the guide speak of a volume. */
static bool is_volume(const grid_input *in) {
    const ndarray *array = &in->array;
    if (in->input == LABELS)
        return array->rank == 3;
    if (array->rank != 3)
        return array->rank > 4 ||
               (array->rank == 4 && (array->shape[0] > 1 || keys_speak_of_volume(in)));
    if (in->input == COSTS || keys_speak_of_volume(in))
        return in->input != COSTS;
    return guide_has_same_shape(in) && shorter_end(array) > FEW_CHANNELS &&
           !option_given(in->model->options, "state_axis") &&
           !some_end_sums_to_one(array, in->model->cut.ranks);
}

/* A picture stands for the whole numbers that it stores. */
static bool open_file(grid_input *in, settle_error *error) {
    const char *name = input_name(in->model, "file");
    image picture;
    if (input_is_array(in->model, "file") || !is_image(input_file(in->model, "file")))
        return input_array(in->model, "file", &in->array, in->scratch, error);
    if (!input_image(in->model, "file", &picture, in->scratch, error))
        return false;
    if (image_has_colour(&picture))
        return fail_input(
            error,
            "%s: it has colours, and a mask must be grey; give a palette's indices as an array",
            name);
    const size_t pixels = picture.rows * picture.cols;
    for (size_t i = 0; i < pixels; i++)
        picture.values[i] = roundf(picture.values[i * picture.channels] * (float)picture.white);
    in->array = (ndarray){name,
                          2,
                          {picture.rows, picture.cols},
                          pixels,
                          'f',
                          sizeof(float),
                          .data = (const unsigned char *)picture.values};
    return true;
}

static bool open_guide(grid_input *in, settle_error *error) {
    const image *picture = &in->picture;
    if (input_is_array(in->model, "guide"))
        return input_array(in->model, "guide", &in->scan, in->scratch, error);
    const bool ok = input_image(in->model, "guide", &in->picture, in->scratch, error);
    in->scan = (ndarray){input_name(in->model, "guide"),
                         2,
                         {picture->rows, picture->cols},
                         .count = picture->rows * picture->cols};
    return ok;
}

static bool has_sides(const ndarray *array, const size_t *sides, size_t count) {
    for (size_t first = 0; first + count <= array->rank; first++)
        if (memcmp(array->shape + first, sides, count * sizeof *sides) == 0)
            return true;
    return false;
}

static bool find_channels(grid_input *in, settle_error *error) {
    const ndarray *scan = &in->scan;
    const size_t axes = in->volume ? 3 : 2, *shape = scan->shape;
    if (scan->rank < axes || scan->rank > axes + 1 || scan->count == 0)
        return fail_input(error, "%s: problem.guide is %s, and %s rows x cols, or that x channels",
                          scan->name, ndarray_shape(scan).text,
                          in->volume ? "a volume's must be depth x" : "an image's must be");
    in->channels_first =
        scan->rank > axes && has_sides(&in->array, shape + 1, axes) &&
        (!has_sides(&in->array, shape, axes) || shape[axes] > size_max(shape[0], FEW_CHANNELS));
    return true;
}

bool grid_input_open(grid_input *in, settle_model *model, pool *scratch, settle_error *error) {
    *in = (grid_input){model, scratch, (input_kind)option_count(model->options, "input"),
                       .guided = input_given(model, "guide")};
    if (!open_file(in, error) ||
        (input_given(model, "seeds") && !input_array(model, "seeds", &in->seeds, scratch, error)) ||
        (in->guided && !open_guide(in, error)))
        return false;
    recognise_mask(in);
    in->volume = is_volume(in);
    return !in->guided || find_channels(in, error);
}

bool grid_input_fits(const grid_input *in, const char *name, const ndarray *array,
                     settle_error *error) {
    size_t sides[3];
    const size_t rank = grid_axes(&in->model->grid, sides);
    return has_shape(array, name, rank, sides, error);
}

bool grid_input_guide(const grid_input *in, guide *out, settle_error *error) {
    const grid_model *grid = &in->model->grid;
    ndarray sides = {in->scan.name, in->volume ? 3 : 2, .count = 0};
    memcpy(sides.shape, in->scan.shape + in->channels_first, sides.rank * sizeof *sides.shape);
    if (!grid_input_fits(in, "guide", &sides, error))
        return false;
    if (!in->picture.values)
        return guide_of_array(grid, &in->scan, in->channels_first, out, in->scratch, error);
    *out = guide_of_image(grid, &in->picture);
    return true;
}
