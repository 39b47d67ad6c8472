/* The user's own costs on an image or a volume; or a classifier's probabilities, logits or labels.
 */
#include "base/numbers.h"
#include "imaging/picture.h"
#include "problems/labelling.h"
#include "problems/state_axis.h"

#include <math.h>

typedef enum { COSTS, PROBABILITIES, LOGITS, LABELS } input_kind;

static const key keys[] = {
    {"file", KEY_PATH,
     .help = "a .npy with a number for each site and state: rows x cols x K, or depth x rows x "
             "cols x K",
     .required = true},
    {"input", KEY_CHOICE, "costs",
     "what the numbers are; a cost is -ln p, and labels are one a site, with those below 0 unknown",
     .choices = "costs|probabilities|logits|labels"},
    {"confidence", KEY_NUMBER, "0.9", "the chance that a given label is right", .max = 1,
     .when = "input=labels"},
    {"states", KEY_INTEGER, .help = "K; if absent, one more than the largest label or seed",
     .min = 2, .max = MAX_GRID_STATES, .when = "input=labels"},
    {"state_axis", KEY_INTEGER, .help = "the axis of the states; needed unless it is plain",
     .min = -4, .max = 4},
    {"guide", KEY_PATH,
     .help = "an image, or for a volume a .npy: there is less smoothing across its edges"},
    {"seeds", KEY_PATH, .help = "a .npy of the labels that must hold; below 0 a site is free"},
    {"truth", KEY_PATH,
     .help = "a .npy of labels, against which the error is measured; below 0 is unknown"},
    {0},
};

typedef struct {
    settle_model *model;
    pool *scratch;
    input_kind input;
    ndarray array, seeds;
    bool volume, guided;
    image guide;
    ndarray scan; /* a volume's guide, until it is known which part is wanted */
    size_t guide_sides[3];
} reader;

/* Three axes are an image's and its states, unless the keys speak of a volume. */
static bool is_volume(const reader *in) {
    const settle_options *options = in->model->options;
    const ndarray *array = &in->array;
    if (in->input == LABELS)
        return array->rank == 3;
    return array->rank > 4 || (array->rank == 4 && array->shape[0] > 1) ||
           (array->rank >= (in->input == COSTS ? 4 : 3) &&
            (option_number(options, "smoothness.neighbours") == 6 ||
             option_get(options, "spacing")->count == 3));
}

static bool open_guide(reader *in, settle_error *error) {
    const ndarray *scan = &in->scan;
    if (!in->volume) {
        const bool ok = input_image(in->model, "guide", &in->guide, in->scratch, error);
        in->guide_sides[0] = in->guide.rows;
        in->guide_sides[1] = in->guide.cols;
        return ok;
    }
    if (!input_array(in->model, "guide", &in->scan, in->scratch, error))
        return false;
    memcpy(in->guide_sides, scan->shape, sizeof in->guide_sides);
    return (scan->rank >= 3 && scan->rank <= 4 && scan->count > 0) ||
           fail_input(error,
                      "%s: problem.guide is %s, and a volume's must be depth x rows x cols, or "
                      "that x channels",
                      scan->name, ndarray_shape(scan).text);
}

static bool fits_grid(const reader *in, const char *name, const ndarray *array,
                      settle_error *error) {
    size_t sides[3];
    const size_t rank = grid_axes(&in->model->grid, sides);
    return has_shape(array, name, rank, sides, error);
}

/* Leaves in the guide the sites that the grid holds. A scan's values are in any unit, since only
 * their contrasts' ratios count. */
static bool read_guide(reader *in, settle_error *error) {
    const grid_model *grid = &in->model->grid;
    ndarray sides = {input_name(in->model, "guide"), in->volume ? 3 : 2, .count = 0};
    memcpy(sides.shape, in->guide_sides, sizeof in->guide_sides);
    if (!fits_grid(in, "guide", &sides, error))
        return false;
    if (!in->volume) {
        in->guide.values += grid_sites_before(grid) * in->guide.channels;
        return true;
    }
    const size_t channels = in->scan.rank == 4 ? in->scan.shape[3] : 1,
                 count = grid_sites(grid) * channels;
    in->guide = (image){.channels = channels, .values = pool_array(in->scratch, float, count)};
    return pool_ok(in->scratch, error) &&
           ndarray_read_finite(&in->scan, grid_sites_before(grid) * channels, count,
                               in->guide.values, error);
}

/* Raises `needed` to the states that these labels need. */
static bool check_labels(const reader *in, const ndarray *labels, size_t states, size_t *needed,
                         settle_error *error) {
    const slab share = ranks_share(in->model->cut.ranks, labels->count);
    for (size_t i = share.first; i < slab_end(share); i++) {
        const double label = ndarray_at(labels, i);
        if (label != floor(label) || label >= (double)states)
            return fail_input(
                error, "%s: the item at %s is %g, and a label must be a whole number below %zu",
                labels->name, ndarray_place(labels, i).text, label, states);
        *needed = label >= (double)*needed ? (size_t)label + 1 : *needed;
    }
    *needed = (size_t)ranks_max(share.ranks, (double)*needed);
    return true;
}

static bool plant_seeds(const reader *in, settle_error *error) {
    grid_model *grid = &in->model->grid;
    size_t free_sites = 0;
    if (!fits_grid(in, "seeds", &in->seeds, error) ||
        !check_labels(in, &in->seeds, grid->states, &(size_t){0}, error))
        return false;
    grid->seeds = pool_array(&in->model->memory, int16_t, grid_sites(grid));
    for (size_t site = 0; grid->seeds && site < grid_sites(grid); site++) {
        const double seed = ndarray_at(&in->seeds, grid_sites_before(grid) + site);
        grid->seeds[site] = (int16_t)(seed < 0 ? -1 : seed);
        free_sites += seed < 0;
    }
    return pool_ok(&in->model->memory, error) &&
           (ranks_any(grid->part.ranks, free_sites > 0) ||
            fail_input(
                error,
                "%s: every site has a seed, since 0 is a label too; mark the free ones with -1",
                in->seeds.name));
}

static bool start_grid(const reader *in, const size_t *sides, size_t states, settle_error *error) {
    const grid_shape shape = in->volume ? (grid_shape){sides[0], sides[1], sides[2], 6}
                                        : (grid_shape){1, sides[0], sides[1], 4};
    return (labelling_init(in->model, shape, states, error) ||
            fail_within(error, "%s: ", in->array.name)) &&
           (!input_given(in->model, "seeds") || plant_seeds(in, error));
}

/* The other states share what the confidence leaves. */
static bool read_labels(const reader *in, settle_error *error) {
    const settle_options *options = in->model->options;
    const ndarray *array = &in->array;
    const double confidence = option_number(options, "confidence");
    size_t states = size_max(option_count(options, "states"), 2);
    const size_t most = option_given(options, "states") ? states : MAX_GRID_STATES;
    if (array->rank != 2 && array->rank != 3)
        return fail_input(error,
                          "%s: it is %s, and labels must be rows x cols, or depth x rows x cols",
                          array->name, ndarray_shape(array).text);
    if (!check_labels(in, array, most, &states, error) ||
        !check_labels(in, &in->seeds, most, &states, error))
        return false;
    if (states == MAX_GRID_STATES && !option_given(options, "states"))
        return fail_input(error,
                          "%s: it has the label 255, which often stands for white or for unknown; "
                          "write 1 or -1 for those, or set problem.states to 256",
                          array->name);
    if (confidence * (double)states <= 1)
        return fail_input(
            error, "problem.confidence is %g, which with %zu states is no better than a guess",
            confidence, states);
    if (!start_grid(in, array->shape, states, error))
        return false;
    const double right = -log(confidence), wrong = log((double)states - 1) - log1p(-confidence),
                 unknown = log((double)states);
    double costs[MAX_GRID_STATES];
    grid_model *grid = &in->model->grid;
    for (size_t site = 0; site < grid_sites(grid); site++) {
        const double label = ndarray_at(array, grid_sites_before(grid) + site);
        for (size_t k = 0; k < states; k++)
            costs[k] = label < 0 ? unknown : (double)k == label ? right : wrong;
        grid_set_costs(grid, site, costs);
    }
    return true;
}

static bool to_cost(const reader *in, size_t index, bool complement, double *cost,
                    settle_error *error) {
    const input_kind input = in->input;
    const double given = ndarray_at(&in->array, index);
    const double value = !complement ? given : input == PROBABILITIES ? fmax(1 - given, 0) : 0;
    *cost = input == COSTS ? value : input == LOGITS ? -value : -log(value);
    if (*cost >= -1e20 && (input != PROBABILITIES || (given >= 0 && given <= 1.001)))
        return true;
    return fail_input(error, "%s: the item at %s is %g, which is not a %s", in->array.name,
                      ndarray_place(&in->array, index).text, given,
                      input == COSTS ? "cost"
                      : input == LOGITS
                          ? "logit"
                          : "probability; if these are costs, logits or labels, set problem.input");
}

/* One number a site is the probability or logit of state 1. */
static bool fill_costs(const reader *in, state_search axes, size_t axis, settle_error *error) {
    const size_t stored = axes.shape[axis], stride = state_stride(axes, axis);
    const bool single = stored == 1 && axes.may_be_single;
    grid_model *grid = &in->model->grid;
    size_t sides[3] = {0};
    for (size_t i = 0; i + 1 < axes.rank; i++)
        sides[i] = axes.shape[i + (i >= axis)];
    if (!start_grid(in, sides, single ? 2 : stored, error))
        return false;
    double costs[MAX_GRID_STATES];
    for (size_t site = 0; site < grid_sites(grid); site++) {
        const size_t first = first_state_at(grid_sites_before(grid) + site, stored, stride);
        for (size_t k = 0; k < grid->states; k++)
            if (!to_cost(in, first + (single ? 0 : k * stride), single && k == 0, &costs[k], error))
                return false;
        grid_set_costs(grid, site, costs);
    }
    return true;
}

static bool choose_axis(const reader *in, state_search axes, size_t *axis, settle_error *error) {
    const double given = option_number(in->model->options, "state_axis"), rank = (double)axes.rank;
    if (option_given(in->model->options, "state_axis")) {
        const double own =
            given < 0 ? given + rank : given - (given > 0 && in->array.rank > axes.rank);
        *axis = (size_t)fmax(own, 0);
        return (own >= 0 && own < rank) ||
               fail_input(error, "problem.state_axis is %g, and the array's axes are 0 to %zu",
                          given, axes.rank - 1);
    }
    if (!state_axis_find(axes, axis, error))
        return false;
    if (!in->volume && !axes.guide && axes.are_probabilities && axes.shape[*axis] > 1 &&
        !states_sum_to_one(axes, *axis))
        warning_add(&in->model->warnings,
                    "%s: it is read as an image with %zu states, though their probabilities do not "
                    "sum to 1" IF_A_VOLUME,
                    in->array.name, axes.shape[*axis]);
    return true;
}

static bool read_costs(const reader *in, settle_error *error) {
    const ndarray *array = &in->array;
    const size_t rank = in->volume ? 4 : 3, batch = array->rank == rank + 1 && array->shape[0] == 1;
    size_t shape[] = {1, 1, 1, 1}, axis = rank - 1;
    const state_search axes = {array,
                               rank,
                               shape,
                               in->guided ? in->guide_sides : NULL,
                               in->input == PROBABILITIES,
                               in->input != COSTS,
                               in->model->cut.ranks};
    const bool bare = array->rank == rank - 1 && axes.may_be_single;
    if ((array->rank != rank + batch && !bare) || array->count == 0)
        return fail_input(error,
                          "%s: it is %s, and must have three axes: rows, columns and states; or "
                          "for a volume four",
                          array->name, ndarray_shape(array).text);
    if (bare && in->volume && option_given(in->model->options, "state_axis"))
        return fail_input(error,
                          "%s: it is %s, and a volume with an axis of states needs four axes",
                          array->name, ndarray_shape(array).text);
    memcpy(shape, array->shape + batch, (array->rank - batch) * sizeof *shape);
    return (bare || choose_axis(in, axes, &axis, error)) && fill_costs(in, axes, axis, error);
}

static bool read_truth(const reader *in, settle_error *error) {
    const grid_model *grid = &in->model->grid;
    ndarray truth;
    if (!input_array(in->model, "truth", &truth, in->scratch, error) ||
        !fits_grid(in, "truth", &truth, error) ||
        !problem_details(in->model, grid_own_sites(grid) * sizeof(float), error))
        return false;
    ndarray_part_to_floats(&truth, grid_sites_before(grid), grid_own_sites(grid),
                           in->model->details);
    return true;
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    reader in = {model, scratch, (input_kind)option_count(model->options, "input"),
                 .guided = input_given(model, "guide")};
    if (!input_array(model, "file", &in.array, scratch, error) ||
        (input_given(model, "seeds") && !input_array(model, "seeds", &in.seeds, scratch, error)))
        return false;
    in.volume = is_volume(&in);
    return (!in.guided || open_guide(&in, error)) &&
           (in.input == LABELS ? read_labels(&in, error) : read_costs(&in, error)) &&
           (!in.guided || read_guide(&in, error)) &&
           load_smoothness(model, in.guided ? &in.guide : NULL,
                           (smoothness){SMOOTH_POTTS, 1, INFINITY, NULL}, scratch, error) &&
           (!input_given(model, "truth") || read_truth(&in, error));
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    const int32_t *labels = finish_labelling(model, result);
    const float *truth = model->details;
    double known = 0, wrong = 0;
    for (size_t site = 0; labels && truth && site < grid_own_sites(&model->grid); site++) {
        known += truth[site] >= 0;
        wrong += truth[site] >= 0 && truth[site] != (float)labels[site];
    }
    known = ranks_sum(model->grid.part.ranks, known);
    if (known > 0)
        result_set(result, "error", ranks_sum(model->grid.part.ranks, wrong) / known);
    if (result->wanted & WANT_PICTURES)
        picture_of_labels(result, grid_outline(&model->grid).rows, model->grid.cols);
    return pool_ok(&result->memory, error);
}

const problem_kind grid_problem = {
    "grid",
    "your own costs, probabilities, logits or labels on an image or a volume",
    (const key *const[]){keys, smoothness_keys, beta_keys, NULL},
    .model = MODEL_GRID,
    .load = load,
    .finish = finish,
    .loads_slabs = true};
