/* The user's own costs on a grid, or a neural network's probabilities or logits. */
#include "base/limits.h"
#include "imaging/picture.h"
#include "problems/labelling.h"

#include <math.h>

enum { COSTS, PROBABILITIES, LOGITS };

static const key keys[] = {
    {"file", KEY_PATH, .help = "a .npy with a number for each site and state", .required = true},
    {"input", KEY_CHOICE, "costs", "what the numbers are; a cost is -ln p",
     .choices = "costs|probabilities|logits"},
    {"state_axis", KEY_INTEGER, .help = "the axis of the states; needed unless it is plain",
     .min = -3, .max = 3},
    {"guide", KEY_PATH, .help = "an image: there is less smoothing across its edges"},
    {"truth", KEY_PATH,
     .help = "a .npy of labels, against which the error is measured; below 0 is unknown"},
    {0},
};

static size_t stride_of(const size_t shape[3], size_t axis) {
    return axis == 0 ? shape[1] * shape[2] : axis == 1 ? shape[2] : 1;
}

static bool sums_to_one(const ndarray *array, const size_t shape[3], size_t axis) {
    const size_t stride = stride_of(shape, axis);
    for (size_t first = 0; first < array->count; first++) {
        if (first / stride % shape[axis] != 0)
            continue;
        double sum = 0;
        for (size_t k = 0; k < shape[axis]; k++)
            sum += ndarray_at(array, first + k * stride);
        if (!(fabs(sum - 1) < 0.02))
            return false;
    }
    return true;
}

static bool guide_fits(const image *guide, const size_t *sides) {
    return guide->rows == sides[0] && guide->cols == sides[1];
}

/* The states are the first axis or the last. The limit on states, a guide's size, or probabilities
 * that sum to 1 may rule one out; else one must be far shorter than both the others. */
static bool find_state_axis(const ndarray *array, const size_t shape[3], const image *guide,
                            uint32_t input, size_t *axis, settle_error *error) {
    bool first = shape[0] >= 2 && shape[0] <= MAX_GRID_STATES,
         last = shape[2] >= 2 && shape[2] <= MAX_GRID_STATES;
    if (first && last && guide) {
        first = guide_fits(guide, shape + 1);
        last = guide_fits(guide, shape);
        if (!first && !last)
            return fail_input(error,
                              "problem.guide is %zu x %zu, which is neither the first two axes of "
                              "%s nor its last two: %s",
                              guide->rows, guide->cols, array->name, ndarray_shape(array).text);
    }
    if (first && last && input == PROBABILITIES &&
        sums_to_one(array, shape, 0) != sums_to_one(array, shape, 2)) {
        first = sums_to_one(array, shape, 0);
        last = !first;
    }
    if (first && last) {
        first = 4 * shape[0] <= shape[1] && 4 * shape[0] <= shape[2];
        last = 4 * shape[2] <= shape[1] && 4 * shape[2] <= shape[0];
    }
    *axis = first ? 0 : 2;
    return first != last || fail_input(error,
                                       "%s: it is %s, and which axis holds the states (2 to %d of "
                                       "them) is in doubt; set problem.state_axis to 0 "
                                       "for the first or -1 for the last",
                                       array->name, ndarray_shape(array).text, MAX_GRID_STATES);
}

/* A network with one output keeps an axis of length 1 for it. But so does a grid of one row or
 * column, whose states are at the other end. */
static bool is_one_output(const ndarray *array, const size_t shape[3], size_t axis,
                          const image *guide, uint32_t input) {
    if (input == COSTS || shape[axis] != 1)
        return false;
    if (guide)
        return !guide_fits(guide, axis == 0 ? shape : shape + 1);
    return input == PROBABILITIES ? !sums_to_one(array, shape, 2 - axis) : axis == 2;
}

static bool choose_state_axis(const settle_model *model, const ndarray *array,
                              const size_t shape[3], const image *guide, size_t *axis,
                              settle_error *error) {
    const uint32_t input = option_count(model->options, "input");
    if (option_given(model->options, "state_axis")) {
        const double given = option_number(model->options, "state_axis");
        *axis = (size_t)(given < 0 ? given + 3 : given - (given > 0 && array->rank == 4));
        return *axis <= 2 ||
               fail_input(error, "problem.state_axis is 3, and the array's axes are 0 to 2");
    }
    *axis = shape[2] == 1 ? 2 : 0;
    return is_one_output(array, shape, *axis, guide, input) ||
           find_state_axis(array, shape, guide, input, axis, error);
}

static bool to_cost(const ndarray *array, size_t index, uint32_t input, bool complement,
                    double *cost, settle_error *error) {
    const double given = ndarray_at(array, index);
    const double value = !complement ? given : input == PROBABILITIES ? fmax(1 - given, 0) : 0;
    *cost = input == COSTS ? value : input == LOGITS ? -value : -log(value);
    if (*cost >= -1e20 && (input != PROBABILITIES || (given >= 0 && given <= 1.001)))
        return true;
    return fail_input(error, "%s: the item at %s is %g, which is not a %s", array->name,
                      ndarray_place(array, index).text, given,
                      input == COSTS ? "cost"
                      : input == LOGITS
                          ? "logit"
                          : "probability; if these are costs or logits, set problem.input");
}

/* One number a site is the probability or logit of state 1. */
static bool fill_costs(settle_model *model, const ndarray *array, const size_t shape[3],
                       size_t axis, settle_error *error) {
    const uint32_t input = option_count(model->options, "input");
    const bool single = shape[axis] == 1 && input != COSTS;
    const size_t row_axis = axis == 0 ? 1 : 0, col_axis = axis == 2 ? 1 : 2,
                 state_stride = single ? 0 : stride_of(shape, axis);
    grid_model *grid = &model->grid;
    if (!grid_init(grid, &model->memory, shape[row_axis], shape[col_axis], single ? 2 : shape[axis],
                   false, error))
        return fail_within(error, "%s: ", array->name);
    double costs[MAX_GRID_STATES];
    for (size_t site = 0; site < grid_sites(grid); site++) {
        const size_t first = site / grid->cols * stride_of(shape, row_axis) +
                             site % grid->cols * stride_of(shape, col_axis);
        for (size_t k = 0; k < grid->states; k++)
            if (!to_cost(array, first + k * state_stride, input, single && k == 0, &costs[k],
                         error))
                return false;
        grid_set_costs(grid, site, costs);
    }
    return true;
}

static bool read_costs(settle_model *model, const ndarray *array, const image *guide,
                       settle_error *error) {
    if (array->rank == 2 && option_count(model->options, "input") != COSTS)
        return fill_costs(model, array, (size_t[]){array->shape[0], array->shape[1], 1}, 2, error);
    const size_t batch = array->rank == 4 && array->shape[0] == 1, *shape = array->shape + batch;
    if (array->rank != 3 + batch || array->count == 0)
        return fail_input(error, "%s: it is %s, and must have three axes: rows, columns and states",
                          array->name, ndarray_shape(array).text);
    size_t axis = 0;
    return choose_state_axis(model, array, shape, guide, &axis, error) &&
           fill_costs(model, array, shape, axis, error);
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    const bool guided = input_given(model, "guide");
    ndarray array, truth;
    image guide;
    if (!input_array(model, "file", &array, scratch, error) ||
        (guided && !input_image(model, "guide", &guide, scratch, error)) ||
        !read_costs(model, &array, guided ? &guide : NULL, error) ||
        (guided && !same_size(model, "guide", guide.rows, guide.cols, error)) ||
        !load_smoothness(model, guided ? &guide : NULL,
                         (smoothness){SMOOTH_POTTS, 1, INFINITY, NULL}, scratch, error))
        return false;
    if (!input_given(model, "truth"))
        return true;
    if (!input_array(model, "truth", &truth, scratch, error) ||
        !same_size(model, "truth", truth.shape[0], truth.rank == 2 ? truth.shape[1] : 0, error) ||
        !problem_details(model, truth.count * sizeof(float), error))
        return false;
    ndarray_to_floats(&truth, model->details);
    return true;
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    const int32_t *labels = finish_labelling(model, result);
    const float *truth = model->details;
    double known = 0, wrong = 0;
    for (size_t site = 0; labels && truth && site < grid_sites(&model->grid); site++) {
        known += truth[site] >= 0;
        wrong += truth[site] >= 0 && truth[site] != (float)labels[site];
    }
    if (known > 0)
        result_set(result, "error", wrong / known);
    if (result->wanted & WANT_PICTURES)
        picture_of_labels(result, model->grid.rows, model->grid.cols);
    return pool_ok(&result->memory, error);
}

const problem_kind grid_problem = {"grid",
                                   "your own costs, probabilities or logits on a grid",
                                   (const key *const[]){keys, smoothness_keys, beta_keys, NULL},
                                   .model = MODEL_GRID,
                                   .load = load,
                                   .finish = finish};
