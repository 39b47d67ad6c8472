#include "solvers/regions/cover.h"

#include "base/numbers.h"

#include <stdlib.h>

bool cover_start(cover *out, const network *net, settle_error *error) {
    *out = (cover){.net = net};
    out->owner = pool_array(&out->memory, uint32_t, net->shape.variables);
    out->local_of = pool_array(&out->memory, uint32_t, net->shape.variables);
    return pool_ok(&out->memory, error);
}

void cover_add(cover *self, uint32_t *leaves, size_t count) {
    qsort(leaves, count, sizeof *leaves, compare_counts);
    if (!cover_shape(self, leaves, count, 1) ||
        !pool_grow(&self->memory, self->regions, self->count + 1) ||
        !pool_grow(&self->memory, self->leaves, self->leaf_count + count + 1))
        return;
    memcpy(self->leaves + self->leaf_count, leaves, count * sizeof *leaves);
    self->regions[self->count] = (region){network_shape_hash(&self->local), self->leaf_count,
                                          (uint32_t)count, (uint32_t)self->count};
    self->count++;
    self->leaf_count += count;
}

static uint32_t add_variable(network_shape *local, uint32_t states, axis_role end) {
    local->states[local->variables] = states;
    local->roles[local->variables] = (uint8_t)end;
    return local->variables++;
}

bool cover_shape(cover *self, const uint32_t *leaves, size_t count, uint32_t lanes) {
    const network_shape *whole = &self->net->shape;
    network_shape *local = &self->local;
    size_t axes = count + 1;
    for (size_t i = 0; i < count; i++)
        axes += leaf_rank(whole, leaves[i]);
    if (!pool_grow(&self->memory, local->states, count + 1) ||
        !pool_grow(&self->memory, local->roles, count + 1) ||
        !pool_grow(&self->memory, local->first_axis, count + 2) ||
        !pool_grow(&self->memory, local->axes, axes))
        return false;

    local->variables = 0;
    for (size_t i = 0; i < count && leaf_rank(whole, leaves[i]) == 1; i++) {
        const uint32_t variable = *leaf_axes(whole, leaves[i]);
        self->local_of[variable] = add_variable(local, whole->states[variable], SUMMED);
    }
    const uint32_t lane = add_variable(local, lanes, KEPT);
    uint32_t used = local->first_axis[0] = local->first_axis[1] = 0;
    for (size_t i = 0; i < count; i++) {
        if (lanes > 1)
            local->axes[used++] = lane;
        for (uint32_t j = 0; j < leaf_rank(whole, leaves[i]); j++)
            local->axes[used++] = self->local_of[leaf_axes(whole, leaves[i])[j]];
        local->first_axis[i + 2] = used;
    }
    local->leaves = (uint32_t)count + 1;
    return true;
}
