#include "problems/labelling/grid_costs.h"

#include "base/numbers.h"
#include "problems/labelling/state_axis.h"

#include <math.h>

enum { WHITE = 255 };

/* -1 for none. */
static int16_t state_of(const label_set *names, double label) {
    return (int16_t)(label < 0 ? -1 : names->count ? (double)label_rank(names, label) : label);
}

static bool set_seeds(const grid_input *in, const mask_labels *labels, settle_error *error) {
    grid_model *grid = &in->model->grid;
    label_set found = {0};
    if (!grid_input_fits(in, "seeds", &in->seeds, error) ||
        !label_set_add(&found, &in->seeds, labels->names.count ? INT32_MAX : grid->states,
                       in->model->cut.ranks, error))
        return false;
    grid->seeds = pool_array(&in->model->memory, int16_t, grid_sites(grid));
    for (size_t site = 0; grid->seeds && site < grid_sites(grid); site++)
        grid->seeds[site] =
            state_of(&labels->names, ndarray_at(&in->seeds, grid_sites_before(grid) + site));
    return pool_ok(&in->model->memory, error) &&
           (found.has_unknown ||
            fail_input(
                error,
                "%s: every site has a seed, since 0 is a label too; mark the free ones with -1",
                in->seeds.name));
}

static bool start_grid(const grid_input *in, const mask_labels *labels, const size_t *sides,
                       size_t states, settle_error *error) {
    const grid_shape shape = in->volume ? (grid_shape){sides[0], sides[1], sides[2], 6}
                                        : (grid_shape){1, sides[0], sides[1], 4};
    return (labelling_init(in->model, shape, states, error) ||
            fail_within(error, "%s: ", in->array.name)) &&
           (!input_given(in->model, "seeds") || set_seeds(in, labels, error));
}

/* The labels that a site may take. Where smoothness measures their distance or looks them up, those
 * between the ones that occur have a meaning too. */
static bool find_choices(const grid_input *in, label_set *out, settle_error *error) {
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

static bool follow_mask(const grid_input *in, mask_labels *labels, const int16_t *given,
                        label_set choices, settle_error *error) {
    const settle_options *options = in->model->options;
    const double confidence =
        option_is(options, "confidence", "auto") ? NAN : option_number(options, "confidence");
    labels->choices = choices.count;
    return mask_set_costs(&in->model->grid, given, &choices, confidence, error);
}

/* A label is the number of its state, unless that would take too many states. */
static bool read_labels(const grid_input *in, mask_labels *labels, settle_error *error) {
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
        labels->names = choices;
        choices = labels_below(choices.count);
    }
    if (!start_grid(in, labels, array->shape, (size_t)largest_label(&choices) + 1, error))
        return false;
    int16_t *given = pool_array(in->scratch, int16_t, grid_sites(grid));
    for (size_t site = 0; given && site < grid_sites(grid); site++)
        given[site] = state_of(&labels->names, ndarray_at(array, grid_sites_before(grid) + site));
    return pool_ok(in->scratch, error) && follow_mask(in, labels, given, choices, error);
}

/* A mask with a 1 for each site's state; or with one number a site, which is the state. */
static bool read_one_hot(const grid_input *in, mask_labels *labels, size_t stored, size_t stride,
                         settle_error *error) {
    const grid_model *grid = &in->model->grid;
    int16_t *given = pool_array(in->scratch, int16_t, grid_sites(grid));
    for (size_t site = 0; given && site < grid_sites(grid); site++) {
        const size_t first = first_state_at(grid_sites_before(grid) + site, stored, stride);
        for (size_t k = 0; k < stored; k++)
            if (ndarray_at(&in->array, first + k * stride) == 1)
                given[site] = (int16_t)(stored == 1 ? 1 : k);
    }
    return pool_ok(in->scratch, error) &&
           follow_mask(in, labels, given, labels_below(grid->states), error);
}

static bool to_cost(const grid_input *in, size_t index, bool complement, double *cost,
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
static bool fill_costs(const grid_input *in, mask_labels *labels, state_search axes, size_t axis,
                       settle_error *error) {
    const size_t stored = axes.shape[axis], stride = state_stride(axes, axis);
    const bool single = stored == 1 && axes.may_be_single;
    grid_model *grid = &in->model->grid;
    size_t sides[3] = {0};
    for (size_t i = 0; i + 1 < axes.rank; i++)
        sides[i] = axes.shape[i + (i >= axis)];
    if (!start_grid(in, labels, sides, single ? 2 : stored, error))
        return false;
    if (in->certain && (single || states_sum_to_one(axes, axis)))
        return read_one_hot(in, labels, stored, stride, error);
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

static bool choose_axis(const grid_input *in, state_search axes, size_t *axis,
                        settle_error *error) {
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

static bool read_costs(const grid_input *in, mask_labels *labels, settle_error *error) {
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
    return (bare || choose_axis(in, axes, &axis, error)) &&
           fill_costs(in, labels, axes, axis, error);
}

bool grid_costs_read(const grid_input *in, mask_labels *labels, settle_error *error) {
    return (in->input == LABELS ? read_labels : read_costs)(in, labels, error);
}
