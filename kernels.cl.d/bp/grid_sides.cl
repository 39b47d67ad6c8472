/* A site's SIDES neighbours: 4 or 8 in an image, and 6 in a volume. Sides come in the order of the
 * model's directions (see src/model/grid.h): side 2 d looks back along direction d, and side
 * 2 d + 1 looks forward. A site holds its forward edges. */
/* Interface 6 */
#include "bp_shared.h"
#include "common.cl"

enum { VOLUME = SIDES == 6, DIRECTIONS = SIDES / 2 };

INLINE bool is_forward(uint side) {
    return side & 1;
}
INLINE uint facing(uint side) {
    return side ^ 1;
}

INLINE int toward(uint side) {
    return is_forward(side) ? 1 : -1;
}
INLINE int slice_step(uint side) {
    return VOLUME && side < 2 ? toward(side) : 0;
}
INLINE int row_step(uint side) {
    return (VOLUME ? side / 2 == 1 : side >= 2) ? toward(side) : 0;
}
INLINE int col_step(uint side) {
    if (VOLUME)
        return side >= 4 ? toward(side) : 0;
    return side / 2 == 1 ? 0 : SIDES == 8 && side >= 6 ? -toward(side) : toward(side);
}

INLINE maskv within(intv position, uint length) {
    return as_uintv(position) < length;
}

INLINE maskv is_site(grid_layout layout, intv slice, intv row, intv col) {
    return within(slice, layout.depth) & within(row, layout.rows) & within(col, layout.cols);
}

/* Of the edge on one side of a site, among all the model's. Past 2^32 it wraps around. */
INLINE intv edge_number(grid_layout layout, intv slice, intv row, intv col, uint side) {
    const uint back = !is_forward(side), own = side | 1;
    uint first = 0;
#pragma unroll
    for (uint before = 1; before < SIDES; before += 2)
        first += before >= own
                     ? 0
                     : (layout.depth - slice_step(before)) * (layout.rows - row_step(before)) *
                           (layout.cols - (col_step(before) != 0));
    const uintv line = (as_uintv(slice) - back * slice_step(own)) * (layout.rows - row_step(own)) +
                       as_uintv(row) - back * row_step(own);
    return as_intv(first + line * (layout.cols - (col_step(own) != 0)) + as_uintv(col) -
                   back * col_step(own) - (uint)(col_step(own) < 0));
}

/* Between vectors of sites and arrays in the model's order, with `depth` values a site. */
INLINE floatv from_model(global const float *array, intv index, uint depth, maskv present) {
    floatv x;
    for (int i = 0; i < WIDTH; i++)
        LANE_OF(float, x, i) =
            LANE_OF(int, present, i) ? array[(size_t)LANE_OF(int, index, i) * depth] : 0;
    return x;
}

INLINE void to_model(global float *array, intv index, uint depth, maskv present, floatv x) {
    for (int i = 0; i < WIDTH; i++)
        if (LANE_OF(int, present, i))
            array[(size_t)LANE_OF(int, index, i) * depth] = LANE_OF(float, x, i);
}
