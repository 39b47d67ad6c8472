/* Where a tensor's entries lie. An axis is a variable's number, and every list of axes starts with
 * the one that varies fastest. */
#ifndef SETTLE_SOLVERS_EXACT_LAYOUT_H
#define SETTLE_SOLVERS_EXACT_LAYOUT_H

#include "base/limits.h"
#include "base/pool.h"
#include "exact/exact_shared.h"

#include <stdint.h>

typedef struct {
    uint32_t count, axis[MAX_ARITY];
} axis_list;

typedef struct {
    axis_list axes;
    uint32_t stride[MAX_ARITY];
} layout;

static inline void axes_add(axis_list *list, uint32_t axis) {
    list->axis[list->count++] = axis;
}
bool axes_have(const axis_list *list, uint32_t axis);
/* These keep the order of `a`. */
axis_list axes_common(const axis_list *a, const axis_list *b);
axis_list axes_without(const axis_list *a, const axis_list *b);
axis_list axes_joined(const axis_list *a, const axis_list *b);
/* `states` is by variable, here and below. */
double axes_entries(const axis_list *list, const uint32_t *states);
/* The fewest first axes that have `entries` between them, or all. */
axis_list axes_leading(const axis_list *list, const uint32_t *states, double entries);

/* With no gaps. */
void layout_pack(layout *out, const uint32_t *axes, size_t count, const uint32_t *states);
/* 0 for an axis that the tensor does not have. */
uint32_t layout_stride(const layout *tensor, uint32_t axis);
/* Of the entry at which each axis has its state in `state_of`. */
size_t layout_offset(const layout *tensor, const int32_t *state_of);

/* The tensors of out = a x b. One that is NULL has only the offset 0. */
typedef struct {
    const layout *a, *b, *out;
} layout_trio;

/* Lists the offsets of every setting of `axes`, and returns how many there are. */
size_t offsets_list(const axis_list *axes, const uint32_t *states, layout_trio tensors,
                    offsets *list);

/* The same in two short lists: the offsets of a setting are a high one plus a low one. Start it as
 * {0}; it can be laid again and again. */
typedef struct {
    offsets *low, *high;
    size_t lows, highs;
} walk;

bool walk_lay(walk *out, pool *owner, const axis_list *axes, const uint32_t *states,
              layout_trio tensors);

static inline offsets offsets_plus(offsets x, offsets y) {
    return (offsets){x.a + y.a, x.b + y.b, x.out + y.out};
}

#endif
