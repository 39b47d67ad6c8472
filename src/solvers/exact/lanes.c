#include "solvers/exact/lanes.h"

#include "base/numbers.h"
#include "solvers/exact/tree.h"

#include <math.h>

enum {
    CACHE_PERIOD = 1024, /* floats; strides that are multiples of it contend for a cache's sets */
    REARRANGING = 3,     /* passes over memory that it costs */
};

axis_list lanes_of(const laned_layout *tensor) {
    axis_list lanes = tensor->form.axes;
    lanes.count = tensor->lane_axes;
    return lanes;
}

static bool same_axes(const axis_list *a, const axis_list *b) {
    return a->count == b->count && memcmp(a->axis, b->axis, a->count * sizeof *a->axis) == 0;
}

bool lanes_are(const laned_layout *tensor, const axis_list *lanes) {
    const axis_list own = lanes_of(tensor);
    return tensor->lanes > 0 && same_axes(&own, lanes);
}

static double padded(const lane_rules *rules, double lanes) {
    return ceil(lanes / rules->grain) * rules->grain;
}

static bool outlives(const lane_rules *rules, uint32_t a, uint32_t b) {
    return rules->life[a] != rules->life[b] ? rules->life[a] > rules->life[b] : a < b;
}

axis_list axes_by_life(const lane_rules *rules, const axis_list *axes) {
    axis_list sorted = *axes;
    for (uint32_t i = 1; i < axes->count; i++) {
        uint32_t at = i;
        for (; at > 0 && outlives(rules, axes->axis[i], sorted.axis[at - 1]); at--)
            sorted.axis[at] = sorted.axis[at - 1];
        sorted.axis[at] = axes->axis[i];
    }
    return sorted;
}

laned_layout lanes_lay_out(const lane_rules *rules, const axis_list *lanes, const axis_list *axes) {
    laned_layout out = {.lane_axes = lanes->count,
                        .size = padded(rules, axes_entries(lanes, rules->states))};
    out.lanes = (uint32_t)out.size;
    layout_pack(&out.form, lanes->axis, lanes->count, rules->states);
    const axis_list others = axes_by_life(rules, axes);
    out.form.axes = axes_joined(lanes, &others);
    for (uint32_t i = lanes->count; i < out.form.axes.count; i++) {
        out.size += fmod(out.size, CACHE_PERIOD) == 0 ? rules->grain : 0;
        out.form.stride[i] = (uint32_t)fmin(out.size, UINT32_MAX);
        out.size *= rules->states[out.form.axes.axis[i]];
    }
    return out;
}

axis_list lanes_from(const lane_rules *rules, const axis_list *axes) {
    axis_list lanes = axes_by_life(rules, axes);
    double entries = 1;
    for (lanes.count = 0; lanes.count < axes->count && padded(rules, entries) > 1.15 * entries;)
        entries *= rules->states[lanes.axis[lanes.count++]];
    return lanes;
}

static double entries_with(const lane_rules *rules, const axis_list *axes, const axis_list *lanes) {
    const axis_list all = axes_joined(axes, lanes);
    return axes_entries(&all, rules->states);
}

static double traffic(const lane_rules *rules, const laned_layout *const inputs[2],
                      const axis_list *out, const axis_list *lanes) {
    const double live = axes_entries(lanes, rules->states);
    double moved = entries_with(rules, out, lanes);
    if (axes_without(lanes, out).count > 0) /* then the lanes are summed afterwards */
        moved *= REARRANGING;
    for (size_t i = 0; i < 2; i++)
        if (!lanes_are(inputs[i], lanes) && axes_common(lanes, &inputs[i]->form.axes).count > 0)
            moved += REARRANGING * entries_with(rules, &inputs[i]->form.axes, lanes);
    moved += entries_with(rules, &inputs[0]->form.axes, &inputs[1]->form.axes) / ENTRY_COST;
    return moved * padded(rules, live) / live;
}

axis_list lanes_choose(const lane_rules *rules, const laned_layout *a, const laned_layout *b,
                       const axis_list *out, const lane_requests *requests) {
    const axis_list *of_a = &a->form.axes, *of_b = &b->form.axes, all = axes_joined(of_a, of_b),
                    both = axes_common(of_a, of_b), a_kept = axes_common(of_a, out),
                    b_kept = axes_common(of_b, out), a_only = axes_without(of_a, of_b),
                    b_only = axes_without(of_b, of_a), everywhere = axes_common(&both, out),
                    known_to_step = axes_common(&requests->favoured, &all);
    const axis_list candidates[] = {
        known_to_step,
        lanes_of(a),
        lanes_of(b),
        axes_common(&requests->next, out),
        lanes_from(rules, out),
        lanes_from(rules, &a_kept),
        lanes_from(rules, &b_kept),
        lanes_from(rules, &a_only),
        lanes_from(rules, &b_only),
        lanes_from(rules, &everywhere),
        lanes_from(rules, &both),
        lanes_from(rules, &all),
    };
    size_t best = COUNT_OF(candidates) - 1; /* which is empty only if all are */
    double least = INFINITY;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        /* A newcomer must win clearly: those before it suit later steps better. */
        const double moved =
            traffic(rules, (const laned_layout *const[]){a, b}, out, &candidates[i]) +
            (same_axes(&candidates[i], &requests->next) ? 0 : requests->stake);
        if (candidates[i].count > 0 && moved < 0.8 * least) {
            best = i;
            least = moved;
        }
    }
    return candidates[best];
}
