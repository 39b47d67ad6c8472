#include "problems/labelling/state_axis.h"

#include "base/numbers.h"

#include <math.h>

size_t state_stride(state_search in, size_t axis) {
    size_t stride = 1;
    while (++axis < in.rank)
        stride *= in.shape[axis];
    return stride;
}

static double sum_at(state_search in, size_t states, size_t stride, size_t site) {
    const size_t first = first_state_at(site, states, stride);
    double sum = 0;
    for (size_t k = 0; k < states; k++)
        sum += ndarray_at(in.array, first + k * stride);
    return sum;
}

static bool states_sum_to(state_search in, size_t axis, double total) {
    const size_t states = in.shape[axis], stride = state_stride(in, axis);
    const slab share = ranks_share(in.ranks, in.array->count / states);
    bool all = true;
    for (size_t site = share.first; all && site < slab_end(share); site++)
        all = fabs(sum_at(in, states, stride, site) - total) < 0.02;
    return ranks_every(in.ranks, all);
}

bool states_sum_to_one(state_search in, size_t axis) {
    return states_sum_to(in, axis, 1);
}

bool some_end_has_one_total(const ndarray *array, ranks *all) {
    const state_search in = {array, array->rank, array->shape, .ranks = all};
    const size_t ends[] = {0, array->rank - 1};
    for (const size_t *end = ends; end < ends + COUNT_OF(ends); end++)
        if (states_sum_to(in, *end, sum_at(in, in.shape[*end], state_stride(in, *end), 0)))
            return true;
    return false;
}

bool some_end_sums_to_one(const ndarray *array, ranks *all) {
    const size_t batch = array->rank > 3 && array->shape[0] == 1, end = array->rank - batch - 1;
    const state_search in = {array, end + 1, array->shape + batch, .ranks = all};
    return array->rank >= 3 && array->count > 0 &&
           ((in.shape[end] > 1 && states_sum_to_one(in, end)) ||
            (in.shape[0] > 1 && states_sum_to_one(in, 0)));
}

static bool guide_fits(state_search in, size_t axis) {
    return memcmp(in.guide, in.shape + (axis == 0), (in.rank - 1) * sizeof *in.shape) == 0;
}

/* A network with one output keeps an axis of length 1 for it. But so does an image of one row or
 * column, whose states are at the other end. */
static bool is_one_output(state_search in, size_t axis) {
    const size_t other = in.rank - 1 - axis;
    if (!in.may_be_single || in.shape[axis] != 1)
        return false;
    if (in.guide)
        return !guide_fits(in, other);
    return in.are_probabilities ? !states_sum_to_one(in, other) : axis > 0;
}

/* In an image, an axis that is far shorter than both the others. A volume may be thin, so there the
 * last must be the shortest of all; or else the first far shorter than sides that look alike. */
static bool looks_like_states(state_search in, size_t axis) {
    const size_t *shape = in.shape;
    if (in.rank == 3)
        return 4 * shape[axis] <= size_min(shape[1], shape[2 - axis]);
    if (axis > 0)
        return shape[3] < shape[0] && shape[3] <= size_min(shape[1], shape[2]);
    return 4 * shape[0] <= size_min(shape[2], shape[3]) && shape[2] <= 2 * shape[3];
}

/* The limit on states, a guide's size, or probabilities that sum to 1 may rule one end out. */
bool state_axis_find(state_search in, size_t *axis, settle_error *error) {
    const size_t end = in.rank - 1;
    *axis = in.shape[end] == 1 ? end : 0;
    if (is_one_output(in, *axis))
        return true;
    bool first = in.shape[0] >= 2 && in.shape[0] <= MAX_GRID_STATES,
         last = in.shape[end] >= 2 && in.shape[end] <= MAX_GRID_STATES;
    if (first && last && in.guide) {
        ndarray guide = {.rank = end};
        memcpy(guide.shape, in.guide, end * sizeof *in.guide);
        first = guide_fits(in, 0);
        last = guide_fits(in, end);
        if (!first && !last)
            return fail_input(
                error,
                "problem.guide is %s, which is neither the first axes of %s nor its last: %s",
                ndarray_shape(&guide).text, in.array->name, ndarray_shape(in.array).text);
    }
    if (first && last && in.are_probabilities &&
        states_sum_to_one(in, 0) != states_sum_to_one(in, end)) {
        first = states_sum_to_one(in, 0);
        last = !first;
    }
    if (first && last) {
        first = looks_like_states(in, 0);
        last = looks_like_states(in, end);
    }
    *axis = first ? 0 : end;
    return first != last ||
           fail_input(
               error,
               "%s: it is %s, and which axis holds the states (2 to %d of them) is in doubt; "
               "set problem.state_axis to 0 for the first or -1 for the last%s",
               in.array->name, ndarray_shape(in.array).text, MAX_GRID_STATES,
               in.rank == 3 && in.may_be_single ? IF_A_VOLUME : "");
}
