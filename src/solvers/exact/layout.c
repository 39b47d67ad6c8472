#include "solvers/exact/layout.h"

#include <math.h>

enum { SHORT_WALK = 64 }; /* settings that are not worth splitting */

bool axes_have(const axis_list *list, uint32_t axis) {
    for (uint32_t i = 0; i < list->count; i++)
        if (list->axis[i] == axis)
            return true;
    return false;
}

static void add_those(axis_list *out, const axis_list *from, const axis_list *other, bool in_it) {
    for (uint32_t i = 0; i < from->count; i++)
        if (axes_have(other, from->axis[i]) == in_it)
            axes_add(out, from->axis[i]);
}

axis_list axes_common(const axis_list *a, const axis_list *b) {
    axis_list out;
    out.count = 0;
    add_those(&out, a, b, true);
    return out;
}

axis_list axes_without(const axis_list *a, const axis_list *b) {
    axis_list out;
    out.count = 0;
    add_those(&out, a, b, false);
    return out;
}

axis_list axes_joined(const axis_list *a, const axis_list *b) {
    axis_list out = *a;
    add_those(&out, b, a, false);
    return out;
}

double axes_entries(const axis_list *list, const uint32_t *states) {
    double entries = 1;
    for (uint32_t i = 0; i < list->count; i++)
        entries *= states[list->axis[i]];
    return entries;
}

axis_list axes_leading(const axis_list *list, const uint32_t *states, double entries) {
    axis_list out = *list;
    out.count = 0;
    for (double so_far = 1; out.count < list->count && so_far < entries; out.count++)
        so_far *= states[list->axis[out.count]];
    return out;
}

void layout_pack(layout *out, const uint32_t *axes, size_t count, const uint32_t *states) {
    out->axes.count = (uint32_t)count;
    for (uint32_t i = 0, stride = 1; i < count; stride *= states[axes[i++]]) {
        out->axes.axis[i] = axes[i];
        out->stride[i] = stride;
    }
}

uint32_t layout_stride(const layout *tensor, uint32_t axis) {
    for (uint32_t i = 0; tensor && i < tensor->axes.count; i++)
        if (tensor->axes.axis[i] == axis)
            return tensor->stride[i];
    return 0;
}

size_t layout_offset(const layout *tensor, const int32_t *state_of) {
    size_t offset = 0;
    for (uint32_t i = 0; i < tensor->axes.count; i++)
        offset += (size_t)tensor->stride[i] * (size_t)state_of[tensor->axes.axis[i]];
    return offset;
}

size_t offsets_list(const axis_list *axes, const uint32_t *states, layout_trio tensors,
                    offsets *list) {
    size_t filled = 1;
    list[0] = (offsets){0, 0, 0};
    for (uint32_t i = 0; i < axes->count; i++) {
        const uint32_t axis = axes->axis[i];
        const offsets stride = {layout_stride(tensors.a, axis), layout_stride(tensors.b, axis),
                                layout_stride(tensors.out, axis)};
        for (size_t j = filled; j < filled * states[axis]; j++)
            list[j] = offsets_plus(list[j - filled], stride);
        filled *= states[axis];
    }
    return filled;
}

bool walk_lay(walk *out, pool *owner, const axis_list *axes, const uint32_t *states,
              layout_trio tensors) {
    const double entries = axes_entries(axes, states);
    const axis_list low = axes_leading(axes, states, fmax(SHORT_WALK, sqrt(entries))),
                    high = axes_without(axes, &low);
    if (!pool_grow(owner, out->low, (size_t)axes_entries(&low, states)) ||
        !pool_grow(owner, out->high, (size_t)axes_entries(&high, states)))
        return false;
    out->lows = offsets_list(&low, states, tensors, out->low);
    out->highs = offsets_list(&high, states, tensors, out->high);
    return true;
}
