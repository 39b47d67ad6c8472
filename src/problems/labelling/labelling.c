#include "problems/labelling/labelling.h"

#include "base/numbers.h"
#include "imaging/picture.h"

#include <math.h>

const key smoothness_keys[] = {
    {"smoothness.kind", KEY_CHOICE, "auto",
     "the cost of neighbours' states a and b: a != b, |a - b|, (a - b)^2, or a table; auto suits "
     "the problem",
     .choices = "potts|linear|quadratic|table|auto"},
    {"smoothness.weight", KEY_NUMBER | KEY_CHOICE, "auto", "what that cost is multiplied by",
     .min = -1e6, .max = 1e6, .choices = "auto"},
    {"smoothness.truncate", KEY_NUMBER | KEY_CHOICE, "auto",
     "the most that a linear or quadratic cost can be, before the weight", .max = KEY_HUGE,
     .choices = "auto"},
    {"smoothness.table", KEY_PATH,
     .help = "a .npy of K x K costs; the row is the state of the earlier site: to the left, above "
             "or in front"},
    {"smoothness.right", KEY_PATH, .help = "a .npy of rows x (cols - 1) further weights"},
    {"smoothness.down", KEY_PATH, .help = "a .npy of (rows - 1) x cols further weights"},
    {"smoothness.deep", KEY_PATH,
     .help = "a .npy of (depth - 1) x rows x cols further weights; in a volume, the two above "
             "start with its depth too"},
    {"smoothness.down_right", KEY_PATH,
     .help = "with 8 neighbours, a .npy of (rows - 1) x (cols - 1) further weights"},
    {"smoothness.down_left", KEY_PATH, .help = "the same for the other diagonal of each square"},
    {"smoothness.neighbours", KEY_INTEGER,
     .help = "of a site: 4 or 8 in an image, and 6 in a volume; if absent, 4 or 6", .min = 4,
     .max = 8},
    {"spacing", KEY_LIST | KEY_NUMBER,
     .help = "the distance between sites along each axis; an edge's weight is divided by its "
             "length, in units of the shortest",
     .min = 1e-12, .max = 1e12},
    {"smoothness.across_edges", KEY_NUMBER, "0.1",
     "the share of the weight that is left across a guide's sharpest edges", .max = 1},
    {0},
};

bool labelling_init(settle_model *model, grid_shape shape, size_t states, settle_error *error) {
    const bool volume = shape.neighbours == 6;
    if (option_given(model->options, "smoothness.neighbours"))
        shape.neighbours = option_count(model->options, "smoothness.neighbours");
    if (volume ? shape.neighbours != 6 : shape.neighbours % 4 != 0)
        return fail_input(error, "problem.smoothness.neighbours is %u, and must be %s",
                          shape.neighbours, volume ? "6 in a volume" : "4 or 8 in an image");
    return grid_init_slab(&model->grid, &model->memory, shape,
                          slab_of(model->cut, shape_layers(shape)), states, false, error);
}

bool same_size(const settle_model *model, const char *name, size_t rows, size_t cols,
               settle_error *error) {
    return (rows == model->grid.rows && cols == model->grid.cols) ||
           fail_input(error,
                      "%s: problem.%s is %zu x %zu (rows x cols), and must be %u x %u like the "
                      "rest of the problem",
                      input_name(model, name), name, rows, cols, model->grid.rows,
                      model->grid.cols);
}

bool has_shape(const ndarray *array, const char *name, size_t rank, const size_t *shape,
               settle_error *error) {
    ndarray wanted = {.rank = rank};
    memcpy(wanted.shape, shape, rank * sizeof *shape);
    return (array->rank == rank && memcmp(array->shape, shape, rank * sizeof *shape) == 0) ||
           fail_input(error, "%s: problem.%s is %s, and must be %s", array->name, name,
                      ndarray_shape(array).text, ndarray_shape(&wanted).text);
}

/* The part of an array that a key names, if it is given. */
typedef struct {
    size_t rank;
    const size_t *shape;
    size_t first, count;
} excerpt;

static bool read_floats(const settle_model *model, const char *name, excerpt wanted, float *out,
                        pool *scratch, settle_error *error) {
    ndarray array;
    if (!input_given(model, name))
        return true;
    if (!input_array(model, name, &array, scratch, error) ||
        !has_shape(&array, name, wanted.rank, wanted.shape, error))
        return false;
    ndarray_part_to_floats(&array, wanted.first, wanted.count, out);
    return true;
}

static bool read_weights(settle_model *model, pool *scratch, settle_error *error) {
    static const char *const names[] = {"smoothness.right", "smoothness.down", "smoothness.deep",
                                        "smoothness.down_right", "smoothness.down_left"};
    const grid_model *grid = &model->grid;
    const grid_model whole = grid_outline(grid);
    const size_t flat = !grid_is_volume(grid);
    for (const char *const *name = names; name < names + COUNT_OF(names); name++) {
        const grid_direction *way = grid->along, *end = way + grid->directions;
        while (way < end && !same(way->name, strchr(*name, '.') + 1))
            way++;
        if (way == end && input_given(model, *name))
            return fail_input(error, "problem.%s: a grid of %u neighbours has no such edges", *name,
                              2 * grid->directions);
        if (way == end)
            continue;
        const grid_direction *all = &whole.along[way - grid->along];
        const excerpt wanted = {3 - flat, (size_t[]){all->depth, all->rows, all->cols} + flat,
                                grid_edges_before(grid, way), way->count};
        if (!read_floats(model, *name, wanted, grid->edges + way->first, scratch, error))
            return false;
    }
    return true;
}

/* A face between two voxels is smaller, for their volume, the further apart they are. */
static bool follow_spacing(grid_model *grid, const option_value *given, settle_error *error) {
    const size_t axes = grid_is_volume(grid) ? 3 : 2;
    double spacing[] = {1, 1, 1}, shortest = given->type ? INFINITY : 1;
    if (given->type && given->count != axes)
        return fail_input(error, "problem.spacing has %zu numbers, and the grid has %zu axes",
                          given->count, axes);
    for (size_t i = 0; i < given->count; i++)
        shortest = fmin(shortest, spacing[3 - axes + i] = given->list[i]);
    for (const grid_direction *way = grid->along; way < grid->along + grid->directions; way++) {
        const double length =
            hypot(way->slice * spacing[0], hypot(way->row * spacing[1], way->col * spacing[2]));
        for (size_t i = 0; length != shortest && i < way->count; i++)
            grid->edges[way->first + i] *= (float)(shortest / length);
    }
    return true;
}

static double number_or(const settle_options *options, const char *name, double otherwise) {
    return option_is(options, name, "auto") ? otherwise : option_number(options, name);
}

bool load_smoothness(settle_model *model, const guide *by, smoothness usual, pool *scratch,
                     settle_error *error) {
    const settle_options *options = model->options;
    grid_model *grid = &model->grid;
    const bool tabled = input_given(model, "smoothness.table");
    const smoothness_kind kind =
        (smoothness_kind)number_or(options, "smoothness.kind", tabled ? SMOOTH_TABLE : usual.kind);
    if (tabled != (kind == SMOOTH_TABLE))
        return fail_input(error, "problem.smoothness.table and the kind \"table\" go together");
    if (kind != SMOOTH_LINEAR && kind != SMOOTH_QUADRATIC &&
        !option_is(options, "smoothness.truncate", "auto"))
        return fail_input(
            error,
            "problem.smoothness.truncate applies only to the kinds \"linear\" and \"quadratic\"");
    grid->smooth = (smoothness){
        kind, (float)number_or(options, "smoothness.weight", tabled ? 1 : usual.weight),
        (float)number_or(options, "smoothness.truncate", usual.truncate),
        tabled ? pool_array(&model->memory, float, (size_t)grid->states * grid->states) : NULL};
    if (!pool_ok(&model->memory, error) ||
        !read_floats(model, "smoothness.table",
                     (excerpt){2, (size_t[]){grid->states, grid->states}, 0,
                               (size_t)grid->states * grid->states},
                     grid->smooth.table, scratch, error) ||
        !read_weights(model, scratch, error) ||
        !follow_spacing(grid, option_get(options, "spacing"), error))
        return false;
    const double least = option_number(options, "smoothness.across_edges");
    return (!by || guide_weigh_edges(*by, grid, least, scratch, error)) && grid_check(grid, error);
}

const int32_t *finish_labelling(const settle_model *model, settle_result *result) {
    const int32_t *labels = result_data(result, ARRAY_LABELS);
    if (labels)
        result_set(result, FIELD_ENERGY, grid_energy(&model->grid, labels));
    if (result->wanted & WANT_PICTURES) {
        picture_of_unconverged(result, grid_outline(&model->grid).rows, model->grid.cols);
        picture_of_errors(result, grid_outline(&model->grid).rows, model->grid.cols);
    }
    return labels;
}
