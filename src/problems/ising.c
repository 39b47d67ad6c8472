/* An Ising model on an open grid, generated or from arrays. */
#include "base/limits.h"
#include "base/numbers.h"
#include "base/random.h"
#include "imaging/picture.h"
#include "problems/observables.h"
#include "problems/problem.h"

#include <math.h>

static const key keys[] = {
    {"rows", KEY_INTEGER, .help = "of a generated grid", .min = 1, .max = MAX_SIDE},
    {"cols", KEY_INTEGER, .help = "of a generated grid", .min = 1, .max = MAX_SIDE},
    {"coupling", KEY_NUMBER, .help = "each J is this x uniform(-0.5, 0.5); 1 if not given",
     .max = 1e6},
    {"seed", KEY_INTEGER, "1", "of the generated model; a config's own seed by default",
     .max = KEY_WHOLE},
    {"field", KEY_PATH, .help = "h, a .npy of rows x cols; these three replace the generator"},
    {"right", KEY_PATH, .help = "J, a .npy of rows x (cols - 1)"},
    {"down", KEY_PATH, .help = "J, a .npy of (rows - 1) x cols"},
    {0},
};

/* The unary is (u, 1 - u), for u uniform in (0, 1). */
static bool generate(settle_model *model, settle_error *error) {
    const settle_options *options = model->options;
    grid_model *grid = &model->grid;
    if (!option_given(options, "rows") || !option_given(options, "cols"))
        return fail_input(
            error, "problem.rows and problem.cols are needed, or the arrays field, right and down");
    const grid_shape shape = {1, option_count(options, "rows"), option_count(options, "cols"), 4};
    if (!grid_init(grid, &model->memory, shape, 2, true, error))
        return false;
    const uint32_t seed =
        seed_bits(option_number(options, "seed")) ^ 0x15196U; /* apart from a solver's streams */
    const uint32_t streams[] = {random_key(seed, 0), random_key(seed, 1), random_key(seed, 2)};
    const float coupling =
        option_given(options, "coupling") ? (float)option_number(options, "coupling") : 1;
    for (uint32_t i = 0; i < grid_sites(grid); i++)
        grid->unary[i] =
            0.5F * logf(random_uniform(streams[0], i) / (1 - random_uniform(streams[0], i)));
    for (uint32_t i = 0; i < grid->along[0].count; i++)
        grid->right[i] = coupling * (random_uniform(streams[1], i) - 0.5F);
    for (uint32_t i = 0; i < grid->along[1].count; i++)
        grid->down[i] = coupling * (random_uniform(streams[2], i) - 0.5F);
    return true;
}

/* Any of the three may be left out, and is then zero. */
static bool load(settle_model *model, pool *scratch, settle_error *error) {
    static const char *const names[] = {"field", "right", "down"};
    const settle_options *options = model->options;
    grid_model *grid = &model->grid;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const size_t fewer_cols = i == 1, fewer_rows = i == 2;
        ndarray array;
        if (!input_given(model, names[i]))
            continue;
        if (option_given(options, "coupling") || option_given(options, "rows") ||
            option_given(options, "cols"))
            return fail_input(error,
                              "problem.rows, cols and coupling generate a model, so they do not "
                              "apply with problem.%s",
                              names[i]);
        if (!input_array(model, names[i], &array, scratch, error))
            return false;
        if (array.rank != 2)
            return fail_input(error, "%s: problem.%s must have two axes, and is %s", array.name,
                              names[i], ndarray_shape(&array).text);
        const grid_shape shape = {1, array.shape[0] + fewer_rows, array.shape[1] + fewer_cols, 4};
        if (!grid->rows && !grid_init(grid, &model->memory, shape, 2, true, error))
            return fail_within(error, "%s: ", array.name);
        if (shape.rows != grid->rows || shape.cols != grid->cols)
            return fail_input(error, "%s: problem.%s is %s, and a grid of %u x %u needs %zu x %zu",
                              array.name, names[i], ndarray_shape(&array).text, grid->rows,
                              grid->cols, grid->rows - fewer_rows, grid->cols - fewer_cols);
        if (!ndarray_check_finite(&array, error))
            return false;
        ndarray_to_floats(&array, i == 0 ? grid->unary : i == 1 ? grid->right : grid->down);
    }
    return grid->rows || generate(model, error);
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    add_observables(result, grid_sites(&model->grid), 2, model->beta, true);
    if (result->wanted & WANT_PICTURES) {
        picture_of_labels(result, model->grid.rows, model->grid.cols);
        picture_of_unconverged(result, model->grid.rows, model->grid.cols);
        picture_of_errors(result, model->grid.rows, model->grid.cols);
    }
    return pool_ok(&result->memory, error);
}

const problem_kind ising_problem = {"ising",
                                    "a binary grid with couplings of both signs",
                                    (const key *const[]){keys, beta_keys, NULL},
                                    .model = MODEL_GRID,
                                    .load = load,
                                    .finish = finish};
