#include "problems/labelling/mask.h"

#include <math.h>
#include <string.h>

size_t label_rank(const label_set *set, double label) {
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (set->values[middle] < label)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool label_set_has(const label_set *set, double label) {
    const size_t rank = label_rank(set, label);
    return rank < set->count && set->values[rank] == label;
}

/* False if there is no room. */
static bool insert(label_set *set, double label) {
    set->has_unknown |= label < 0;
    if (label < 0 || label_set_has(set, label))
        return true;
    if (set->count == MAX_GRID_STATES)
        return false;
    const size_t rank = label_rank(set, label);
    memmove(set->values + rank + 1, set->values + rank,
            (set->count++ - rank) * sizeof *set->values);
    set->values[rank] = (int32_t)label;
    return true;
}

/* The ranks name their largest labels in turn. */
static bool unite(label_set *set, ranks *all) {
    label_set own = *set;
    bool fits = true;
    for (double label; (label = ranks_max(all, largest_label(&own))) >= 0;) {
        own.count -= label == largest_label(&own);
        fits &= insert(set, label);
    }
    set->has_unknown = ranks_any(all, set->has_unknown);
    return fits;
}

bool label_set_add(label_set *set, const ndarray *array, double bound, ranks *all,
                   settle_error *error) {
    const slab share = ranks_share(all, array->count);
    size_t fault = array->count;
    bool fits = true;
    double last = NAN;
    for (size_t i = share.first; i < slab_end(share) && fault == array->count; i++) {
        const double label = ndarray_at(array, i);
        if (label != floor(label) || label >= bound)
            fault = i;
        else if (label != last)
            fits &= insert(set, label);
        last = label;
    }
    fault = (size_t)-ranks_max(all, -(double)fault);
    if (fault < array->count)
        return fail_input(
            error, "%s: the item at %s is %g, and a label must be a whole number below %.0f",
            array->name, ndarray_place(array, fault).text, ndarray_at(array, fault), bound);
    fits &= unite(set, all);
    return ranks_every(all, fits) || fail_input(error, "%s: it has more than %d different labels",
                                                array->name, MAX_GRID_STATES);
}

label_set labels_below(size_t count) {
    label_set all = {.count = count};
    for (size_t k = 0; k < count; k++)
        all.values[k] = (int32_t)k;
    return all;
}

/* Two neighbours within a region agree with the chance c^2 + (1 - c)^2 / (choices - 1). More trust
 * than MOST would leave specks in place, and less than LEAST would take fine detail for noise. */
static double estimate_confidence(const grid_model *grid, const int16_t *given, double choices) {
    static const double LEAST = 0.7, MOST = 0.9;
    enum { KNOWN, ALIKE, COUNTS };
    double edges[COUNTS] = {0};
    for (edge_run run = {0}; grid_next_own_run(grid, &run);)
        for (size_t i = 0; i < run.count; i++) {
            const int16_t a = given[run.from + i], b = given[run.to + i];
            edges[KNOWN] += a >= 0 && b >= 0;
            edges[ALIKE] += a >= 0 && a == b;
        }
    ranks_combine(grid->part.ranks, edges, COUNTS, 0);
    const double guess = 1 / choices, alike = edges[KNOWN] > 0 ? edges[ALIKE] / edges[KNOWN] : 1;
    return fmin(fmax(guess + sqrt(fmax(alike - guess, 0) * (1 - guess)), LEAST), MOST);
}

bool mask_set_costs(grid_model *grid, const int16_t *given, const label_set *choices,
                    double confidence, settle_error *error) {
    const double count = (double)choices->count;
    if (isnan(confidence))
        confidence = estimate_confidence(grid, given, count);
    if (confidence * count <= 1)
        return fail_input(
            error, "problem.confidence is %g, which with %zu labels is no better than a guess",
            confidence, choices->count);
    const double right = -log(confidence), wrong = log(count - 1) - log1p(-confidence),
                 unknown = log(count);
    double costs[MAX_GRID_STATES];
    for (size_t k = 0; k < grid->states; k++)
        costs[k] = INFINITY;
    for (size_t site = 0; site < grid_sites(grid); site++) {
        for (const int32_t *k = choices->values; k < choices->values + choices->count; k++)
            costs[*k] = given[site] < 0 ? unknown : *k == given[site] ? right : wrong;
        grid_set_costs(grid, site, costs);
    }
    return true;
}
