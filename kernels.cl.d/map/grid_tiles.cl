/* How a grid lies in memory for passes that go from site to site in order.
 *
 * The grid is cut into equal tiles, and a lane takes a tile. All lanes are at the same cell of
 * their tiles at once. A tile is two blocks along each axis, and a launch takes one block of each
 * tile, row by row; blocks of one launch never touch, so lanes need not wait for each other.
 * An array with P planes is stored as [strip of LANES tiles][cell][plane][LANES]. */
/* Interface 6 */
#include "dual_shared.h"
#include "grid_sides.cl"

enum { TILE_SLICES = VOLUME ? 2 : 1 }; /* in blocks */

/* The tiles of a work-item's lanes, and the first site of each. */
typedef struct {
    uint first;
    intv slice, row, col;
} corners;

/* A cell of those tiles, or of the ones that lie `hop` tiles on. */
typedef struct {
    uint first, cell, block;
    int hop;
    bool scattered; /* if it is in other tiles, whose lanes may lie in two strips */
} tile_cell;

/* In its tile. */
typedef struct {
    int slice, row, col;
} position;

INLINE position position_in(tile_layout tiles, uint block, uint index) {
    const tile_extent size = tiles.block;
    const uint line = index / size.cols, slice = VOLUME ? line / size.rows : 0;
    return (position){(block >> 2) * size.slices + slice,
                      (block >> 1 & 1) * size.rows + line - slice * size.rows,
                      (block & 1) * size.cols + index - line * size.cols};
}

INLINE uint block_cells(tile_layout tiles) {
    return tiles.block.slices * tiles.block.rows * tiles.block.cols;
}

INLINE corners corners_of(tile_layout tiles, uint first) {
    const intv tile = (int)first + LANE, line = tile / (int)tiles.tiles.cols,
               slice = line / (int)tiles.tiles.rows;
    return (corners){first, slice * (int)(TILE_SLICES * tiles.block.slices),
                     (line - slice * (int)tiles.tiles.rows) * (int)(2 * tiles.block.rows),
                     (tile - line * (int)tiles.tiles.cols) * (int)(2 * tiles.block.cols)};
}

INLINE int tiles_over(int place, uint side) {
    return place < 0 ? -1 : place >= (int)side;
}

/* The position may lie one site outside the tile. Past a side of the grid that leads to a tile on
 * the far side, or to none; either way, to an edge of weight 0. */
INLINE tile_cell cell_at(tile_layout tiles, uint first, position at) {
    const tile_extent size = tiles.block;
    const int deep = VOLUME ? tiles_over(at.slice, 2 * size.slices) : 0,
              down = tiles_over(at.row, 2 * size.rows), right = tiles_over(at.col, 2 * size.cols);
    const uint slice = at.slice - deep * 2 * size.slices, row = at.row - down * 2 * size.rows,
               col = at.col - right * 2 * size.cols;
    return (tile_cell){first, (slice * 2 * size.rows + row) * 2 * size.cols + col,
                       4 * (slice >= size.slices) + 2 * (row >= size.rows) + (col >= size.cols),
                       (deep * (int)tiles.tiles.rows + down) * (int)tiles.tiles.cols + right,
                       deep || down || right};
}

INLINE position step_from(position at, uint side) {
    return (position){at.slice + slice_step(side), at.row + row_step(side),
                      at.col + col_step(side)};
}

INLINE maskv is_present(grid_layout layout, corners own, position at) {
    return is_site(layout, own.slice + at.slice, own.row + at.row, own.col + at.col);
}

INLINE intv site_of(grid_layout layout, corners own, position at) {
    return ((own.slice + at.slice) * (int)layout.rows + own.row + at.row) * (int)layout.cols +
           own.col + at.col;
}

INLINE intv edge_of(grid_layout layout, corners own, position at, uint side) {
    return edge_number(layout, own.slice + at.slice, own.row + at.row, own.col + at.col, side);
}

INLINE maskv has_edge(grid_layout layout, corners own, position at, uint side) {
    return is_present(layout, own, at) & is_present(layout, own, step_from(at, side));
}

INLINE size_t offset_of(tile_layout tiles, uint tile, uint cell, uint planes) {
    return ((size_t)(tile / LANES) * tiles.cells + cell) * planes * LANES + tile % LANES;
}

/* Of a cell that is not scattered; its planes lie LANES apart. */
#define PLANES_OF(array, tiles, here, planes)                                                      \
    ((array) + offset_of(tiles, (here).first, (here).cell, planes))

/* Where there is no tile, a lane reads 0 and writes nothing. */
INLINE floatv read_plane(global const float *array, tile_layout tiles, tile_cell here, uint planes,
                         uint plane) {
    if (!here.scattered)
        return load(PLANES_OF(array, tiles, here, planes) + plane * LANES);
    floatv x;
    for (uint i = 0, tile = here.first + here.hop; i < WIDTH; i++, tile++)
        LANE_OF(float, x, i) =
            tile < tiles.lanes ? array[offset_of(tiles, tile, here.cell, planes) + plane * LANES]
                               : 0;
    return x;
}

INLINE void scatter_plane(global float *array, tile_layout tiles, tile_cell here, uint planes,
                          uint plane, floatv x) {
    for (uint i = 0, tile = here.first + here.hop; i < WIDTH; i++, tile++)
        if (tile < tiles.lanes)
            array[offset_of(tiles, tile, here.cell, planes) + plane * LANES] = LANE_OF(float, x, i);
}
