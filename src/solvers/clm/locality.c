#include "solvers/clm/locality.h"

#include <stdlib.h>

enum { NEAR = 1 << 15 }; /* features whose activities fit in a core's cache */

static bool is_scattered(const interaction *f) {
    const size_t stride = 97; /* a sample is enough */
    size_t entries = 0, far = 0;
    for (size_t i = 0; i < f->features; i += stride)
        for (uint32_t at = f->first_entry[i]; at < f->first_entry[i + 1]; at++, entries++)
            far += llabs((long long)f->column[at] - (long long)i) > NEAR;
    return far > entries / 4;
}

/* Breadth first. A feature's neighbours are then no further off than the queue is long, so it gives
 * up once that is not near. */
static bool spread(const interaction *f, uint32_t *order, bool *seen) {
    for (uint32_t head = 0, tail = 0, root = 0; head < f->features; head++) {
        while (head == tail && seen[root])
            root++;
        if (head == tail)
            seen[order[tail++] = root] = true;
        const listed_row row = sparse_row(f, order[head]);
        for (size_t at = 0; at < row.count; at++)
            if (!seen[row.column[at]])
                seen[order[tail++] = row.column[at]] = true;
        if (tail - head > NEAR)
            return false;
    }
    return true;
}

bool local_order(const interaction *f, const uint32_t **order, pool *owner, settle_error *error) {
    *order = NULL;
    if (f->kind != INTERACTION_SPARSE || f->features < 4 * NEAR || !is_scattered(f))
        return true;
    uint32_t *found = pool_array(owner, uint32_t, f->features);
    bool *seen = pool_array(owner, bool, f->features);
    if (!pool_ok(owner, error))
        return false;
    if (spread(f, found, seen))
        *order = found;
    else
        pool_release(owner, found);
    pool_release(owner, seen);
    return true;
}
