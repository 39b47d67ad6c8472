#include "problems/labelling.h"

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
     .help = "a .npy of K x K costs; the row is the state of the left or upper site"},
    {"smoothness.right", KEY_PATH, .help = "a .npy of rows x (cols - 1) further weights"},
    {"smoothness.down", KEY_PATH, .help = "a .npy of (rows - 1) x cols further weights"},
    {"smoothness.across_edges", KEY_NUMBER, "0.1",
     "the share of the weight that is left across a guide's sharpest edges", .max = 1},
    {0},
};

bool same_size(const settle_model *model, const char *name, size_t rows, size_t cols,
               settle_error *error) {
    return (rows == model->grid.rows && cols == model->grid.cols) ||
           fail_input(error,
                      "%s: problem.%s is %zu x %zu (rows x cols), and must be %u x %u like the "
                      "rest of the problem",
                      input_name(model, name), name, rows, cols, model->grid.rows,
                      model->grid.cols);
}

static bool read_matrix(const settle_model *model, const char *name, size_t rows, size_t cols,
                        float *out, pool *scratch, settle_error *error) {
    ndarray array;
    if (!input_given(model, name))
        return true;
    if (!input_array(model, name, &array, scratch, error))
        return false;
    if (array.rank != 2 || array.shape[0] != rows || array.shape[1] != cols)
        return fail_input(error, "%s: problem.%s is %s, and must be %zu x %zu", array.name, name,
                          ndarray_shape(&array).text, rows, cols);
    ndarray_to_floats(&array, out);
    return true;
}

static double contrast(const image *guide, size_t a, size_t b) {
    double sum = 0;
    for (size_t c = 0; c < guide->channels; c++) {
        const double gap =
            guide->values[a * guide->channels + c] - guide->values[b * guide->channels + c];
        sum += gap * gap;
    }
    return sum;
}

/* Weights fall as exp(-contrast / twice its mean), as in GrabCut (Rother et al. 2004). */
static void follow_guide(grid_model *grid, const image *guide, double least) {
    const size_t cols = grid->cols, rights = grid_rights(grid), downs = grid_downs(grid);
    double scale = 1e-12;
    for (size_t i = 0; i < rights; i++)
        scale += contrast(guide, i + i / (cols - 1), i + i / (cols - 1) + 1);
    for (size_t i = 0; i < downs; i++)
        scale += contrast(guide, i, i + cols);
    scale *= 2 / (double)size_max(rights + downs, 1);
    for (size_t i = 0; i < rights; i++)
        grid->right[i] *=
            (float)(least +
                    (1 - least) *
                        exp(-contrast(guide, i + i / (cols - 1), i + i / (cols - 1) + 1) / scale));
    for (size_t i = 0; i < downs; i++)
        grid->down[i] *= (float)(least + (1 - least) * exp(-contrast(guide, i, i + cols) / scale));
}

static double number_or(const settle_options *options, const char *name, double otherwise) {
    return option_is(options, name, "auto") ? otherwise : option_number(options, name);
}

bool load_smoothness(settle_model *model, const image *guide, smoothness usual, pool *scratch,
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
        !read_matrix(model, "smoothness.table", grid->states, grid->states, grid->smooth.table,
                     scratch, error) ||
        !read_matrix(model, "smoothness.right", grid->rows, grid->cols - 1, grid->right, scratch,
                     error) ||
        !read_matrix(model, "smoothness.down", grid->rows - 1, grid->cols, grid->down, scratch,
                     error))
        return false;
    if (guide)
        follow_guide(grid, guide, option_number(options, "smoothness.across_edges"));
    return grid_check(grid, error);
}

const int32_t *finish_labelling(const settle_model *model, settle_result *result) {
    const int32_t *labels = result_data(result, "labels");
    if (labels)
        result_set(result, "energy", grid_energy(&model->grid, labels));
    if (result->wanted & WANT_PICTURES) {
        picture_of_unconverged(result);
        picture_of_errors(result, model->grid.rows, model->grid.cols);
    }
    return labels;
}
