/* The user's own costs on an image or a volume; or a classifier's probabilities, logits or labels.
 */
#include "base/numbers.h"
#include "imaging/filters.h"
#include "imaging/picture.h"
#include "problems/labelling/labelling.h"
#include "problems/labelling/mask.h"
#include "problems/labelling/state_axis.h"

#include <math.h>

typedef enum { COSTS, PROBABILITIES, LOGITS, LABELS } input_kind;

static const key keys[] = {
    {"file", KEY_PATH,
     .help = "a .npy with a number for each site and state: rows x cols x K, or depth x rows x "
             "cols x K; or a mask as a grey picture",
     .required = true},
    {"input", KEY_CHOICE, "costs",
     "what the numbers are; a cost is -ln p, and labels are one a site, with those below 0 unknown",
     .choices = "costs|probabilities|logits|labels"},
    {"confidence", KEY_NUMBER | KEY_CHOICE, "auto",
     "the chance that a given label is right; auto is 0.9, or down to 0.7 if the mask is noisier",
     .max = 1, .choices = "auto", .when = "input=labels"},
    {"states", KEY_INTEGER,
     .help = "K, for labels from 0 to K - 1; if absent, only the labels and seeds that occur are "
             "possible",
     .min = 2, .max = MAX_GRID_STATES, .when = "input=labels"},
    {"state_axis", KEY_INTEGER, .help = "the axis of the states; needed unless it is plain",
     .min = -4, .max = 4},
    {"guide", KEY_PATH,
     .help = "an image, or a .npy in any unit: there is less smoothing across its edges"},
    {"seeds", KEY_PATH, .help = "a .npy of the labels that must hold; below 0 a site is free"},
    {"truth", KEY_PATH,
     .help = "a .npy of labels, against which the error is measured; below 0 is unknown"},
    {0},
};

enum {
    FEW_LABELS = 16, /* more whole numbers than this may be probabilities in some other unit */
    WHITE = 255,
};

typedef struct {
    label_set names; /* the label of each state; empty if that is its number */
    float *truth;    /* by own site, or NULL */
} details;

typedef struct {
    settle_model *model;
    details *own;
    pool *scratch;
    input_kind input;
    ndarray array, seeds;
    bool volume, guided;
    bool certain;   /* the probabilities are all 0 or 1 */
    size_t choices; /* of a mask: the labels that a site may take */
    image picture;  /* a guide from an image's file */
    ndarray scan;   /* a guide's shape; and its values, if it is an array */
    bool channels_first;
} reader;

static bool keys_speak_of_volume(const reader *in) {
    return option_number(in->model->options, "smoothness.neighbours") == 6 ||
           option_get(in->model->options, "spacing")->count == 3;
}

static size_t shorter_end(const ndarray *array) {
    return size_min(array->shape[0], array->shape[size_max(array->rank, 1) - 1]);
}

/* Whole numbers leave nothing to smooth as probabilities, so they are taken for a mask. And a mask
 * of 0 and 1 may have an axis of states, as probabilities do. */
static void recognise_mask(reader *in) {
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

static bool guide_has_same_shape(const reader *in) {
    return in->guided && in->scan.rank == in->array.rank &&
           memcmp(in->scan.shape, in->array.shape, in->array.rank * sizeof(size_t)) == 0;
}

/* Three axes are an image's and its states, unless the keys or the guide speak of a volume. */
static bool is_volume(const reader *in) {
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
static bool open_file(reader *in, settle_error *error) {
    const char *name = input_name(in->model, "file");
    image picture;
    if (input_is_array(in->model, "file") || !is_image(name))
        return input_array(in->model, "file", &in->array, in->scratch, error);
    if (!image_read(name, &picture, in->scratch, error))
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

static bool open_guide(reader *in, settle_error *error) {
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

static bool find_channels(reader *in, settle_error *error) {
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

static bool fits_grid(const reader *in, const char *name, const ndarray *array,
                      settle_error *error) {
    size_t sides[3];
    const size_t rank = grid_axes(&in->model->grid, sides);
    return has_shape(array, name, rank, sides, error);
}

static bool read_guide(const reader *in, guide *out, settle_error *error) {
    const grid_model *grid = &in->model->grid;
    ndarray sides = {in->scan.name, in->volume ? 3 : 2, .count = 0};
    memcpy(sides.shape, in->scan.shape + in->channels_first, sides.rank * sizeof *sides.shape);
    if (!fits_grid(in, "guide", &sides, error))
        return false;
    if (!in->picture.values)
        return guide_of_array(grid, &in->scan, in->channels_first, out, in->scratch, error);
    *out = guide_of_image(grid, &in->picture);
    return true;
}

/* -1 for none. */
static int16_t state_of(const reader *in, double label) {
    const label_set *names = &in->own->names;
    return (int16_t)(label < 0 ? -1 : names->count ? (double)label_rank(names, label) : label);
}

static bool plant_seeds(const reader *in, settle_error *error) {
    grid_model *grid = &in->model->grid;
    label_set found = {0};
    if (!fits_grid(in, "seeds", &in->seeds, error) ||
        !label_set_add(&found, &in->seeds, in->own->names.count ? INT32_MAX : grid->states,
                       in->model->cut.ranks, error))
        return false;
    grid->seeds = pool_array(&in->model->memory, int16_t, grid_sites(grid));
    for (size_t site = 0; grid->seeds && site < grid_sites(grid); site++)
        grid->seeds[site] = state_of(in, ndarray_at(&in->seeds, grid_sites_before(grid) + site));
    return pool_ok(&in->model->memory, error) &&
           (found.has_unknown ||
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

/* The labels that a site may take. Where smoothness measures their distance or looks them up, those
 * between the ones that occur have a meaning too. */
static bool find_choices(const reader *in, label_set *out, settle_error *error) {
    const settle_options *options = in->model->options;
    const size_t stated = option_count(options, "states");
    const bool are_names = !stated && !input_given(in->model, "smoothness.table") &&
                           (option_is(options, "smoothness.kind", "auto") ||
                            option_is(options, "smoothness.kind", "potts"));
    const double bound = are_names ? INT32_MAX : stated ? (double)stated : MAX_GRID_STATES;
    if (!label_set_add(out, &in->array, bound, in->model->cut.ranks, error))
        return false;
    const bool has_unknown = out->has_unknown;
    if (!label_set_add(out, &in->seeds, bound, in->model->cut.ranks, error))
        return false;
    if (are_names && out->count == 1 && has_unknown)
        return fail_input(error,
                          "%s: its only label is %d, since a number below 0 says nothing; write "
                          "labels from 0 up, or set problem.states",
                          in->array.name, out->values[0]);
    if (are_names && out->count == 1 && out->values[0] > 0)
        *out = (label_set){2, .values = {0, out->values[0]}};
    if (!are_names || out->count < 2)
        *out = labels_below(size_max(size_max(stated, 2), (size_t)largest_label(out) + 1));
    return true;
}

static bool follow_mask(reader *in, const int16_t *given, label_set choices, settle_error *error) {
    const settle_options *options = in->model->options;
    const double confidence =
        option_is(options, "confidence", "auto") ? NAN : option_number(options, "confidence");
    in->choices = choices.count;
    return mask_set_costs(&in->model->grid, given, &choices, confidence, error);
}

/* A label is the number of its state, unless that would take too many states. */
static bool read_labels(reader *in, settle_error *error) {
    const ndarray *array = &in->array;
    const grid_model *grid = &in->model->grid;
    label_set choices = {0};
    if (array->rank != 2 && array->rank != 3)
        return fail_input(error,
                          "%s: it is %s, and labels must be rows x cols, or depth x rows x cols",
                          array->name, ndarray_shape(array).text);
    if (!find_choices(in, &choices, error))
        return false;
    if ((size_t)largest_label(&choices) >= size_max(WHITE, choices.count)) {
        in->own->names = choices;
        choices = labels_below(choices.count);
    }
    if (!start_grid(in, array->shape, (size_t)largest_label(&choices) + 1, error))
        return false;
    int16_t *given = pool_array(in->scratch, int16_t, grid_sites(grid));
    for (size_t site = 0; given && site < grid_sites(grid); site++)
        given[site] = state_of(in, ndarray_at(array, grid_sites_before(grid) + site));
    return pool_ok(in->scratch, error) && follow_mask(in, given, choices, error);
}

/* A mask with a 1 for each site's state; or with one number a site, which is the state. */
static bool read_one_hot(reader *in, size_t stored, size_t stride, settle_error *error) {
    const grid_model *grid = &in->model->grid;
    int16_t *given = pool_array(in->scratch, int16_t, grid_sites(grid));
    for (size_t site = 0; given && site < grid_sites(grid); site++) {
        const size_t first = first_state_at(grid_sites_before(grid) + site, stored, stride);
        for (size_t k = 0; k < stored; k++)
            if (ndarray_at(&in->array, first + k * stride) == 1)
                given[site] = (int16_t)(stored == 1 ? 1 : k);
    }
    return pool_ok(in->scratch, error) && follow_mask(in, given, labels_below(grid->states), error);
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
static bool fill_costs(reader *in, state_search axes, size_t axis, settle_error *error) {
    const size_t stored = axes.shape[axis], stride = state_stride(axes, axis);
    const bool single = stored == 1 && axes.may_be_single;
    grid_model *grid = &in->model->grid;
    size_t sides[3] = {0};
    for (size_t i = 0; i + 1 < axes.rank; i++)
        sides[i] = axes.shape[i + (i >= axis)];
    if (!start_grid(in, sides, single ? 2 : stored, error))
        return false;
    if (in->certain && (single || states_sum_to_one(axes, axis)))
        return read_one_hot(in, stored, stride, error);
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
    const size_t states = axes.shape[*axis];
    const bool may_be_volume = !in->volume && (!in->guided || guide_has_same_shape(in)) &&
                               states > (*axis ? FEW_CHANNELS : 1);
    return !may_be_volume || !axes.are_probabilities || states_sum_to_one(axes, *axis) ||
           fail_input(error,
                      "%s: it is %s, and its probabilities do not sum to 1. If it is an image with "
                      "%zu states, set problem.state_axis to %d" IF_A_VOLUME,
                      in->array.name, ndarray_shape(&in->array).text, states, *axis ? -1 : 0);
}

static bool read_costs(reader *in, settle_error *error) {
    const ndarray *array = &in->array;
    const size_t rank = in->volume ? 4 : 3, batch = array->rank == rank + 1 && array->shape[0] == 1;
    size_t shape[] = {1, 1, 1, 1}, axis = rank - 1;
    const state_search axes = {array,
                               rank,
                               shape,
                               in->guided ? in->scan.shape + in->channels_first : NULL,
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
        !fits_grid(in, "truth", &truth, error))
        return false;
    in->own->truth = pool_array(&in->model->memory, float, grid_own_sites(grid));
    if (!pool_ok(&in->model->memory, error))
        return false;
    ndarray_part_to_floats(&truth, grid_sites_before(grid), grid_own_sites(grid), in->own->truth);
    return true;
}

/* Among many labels a wrong one is less likely, so a given one weighs ln(choices - 1) more. The two
 * edges that each site has must make up for that, or a mask would come back as it was. */
static smoothness usual_smoothness(const reader *in) {
    const double weight = 1 + log((double)size_max(in->choices, 2) - 1) / 2;
    return (smoothness){SMOOTH_POTTS, (float)weight, INFINITY, NULL};
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    reader in = {model, problem_details(model, sizeof(details), error), scratch,
                 (input_kind)option_count(model->options, "input"),
                 .guided = input_given(model, "guide")};
    guide edges;
    if (!in.own || !open_file(&in, error) ||
        (input_given(model, "seeds") && !input_array(model, "seeds", &in.seeds, scratch, error)) ||
        (in.guided && !open_guide(&in, error)))
        return false;
    recognise_mask(&in);
    in.volume = is_volume(&in);
    return (!in.guided || find_channels(&in, error)) &&
           (in.input == LABELS ? read_labels(&in, error) : read_costs(&in, error)) &&
           (!in.guided || read_guide(&in, &edges, error)) &&
           load_smoothness(model, in.guided ? &edges : NULL, usual_smoothness(&in), scratch,
                           error) &&
           (!input_given(model, "truth") || read_truth(&in, error));
}

/* From states back to the user's labels. */
static void name_states(const label_set *names, settle_result *result) {
    static const char *const of_states[] = {ARRAY_LABELS, ARRAY_SAMPLES, ARRAY_QUERY_LABELS};
    for (size_t i = 0; names->count && i < COUNT_OF(of_states); i++) {
        const settle_array *array = settle_result_array(result, of_states[i]);
        int32_t *states = array ? array->data : NULL;
        for (size_t at = 0, count = array ? array_items(array) : 0; at < count; at++)
            states[at] = states[at] < 0 ? -1 : names->values[states[at]];
    }
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    const int32_t *labels = finish_labelling(model, result);
    const details *own = model->details;
    const float *truth = own->truth;
    if (result->wanted & WANT_PICTURES)
        picture_of_labels(result, grid_outline(&model->grid).rows, model->grid.cols);
    name_states(&own->names, result);
    double known = 0, wrong = 0;
    for (size_t site = 0; labels && truth && site < grid_own_sites(&model->grid); site++) {
        known += truth[site] >= 0;
        wrong += truth[site] >= 0 && truth[site] != (float)labels[site];
    }
    known = ranks_sum(model->grid.part.ranks, known);
    if (known > 0)
        result_set(result, FIELD_ERROR, ranks_sum(model->grid.part.ranks, wrong) / known);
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
