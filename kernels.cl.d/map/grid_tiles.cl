/* How a grid lies in memory for passes that go from site to site in order.
 *
 * The grid is cut into equal tiles, and a lane takes a tile. All lanes are at the same cell of
 * their tiles at once. A tile is two blocks along each axis, and a launch takes one block of each
 * tile, row by row; blocks of one launch never touch, so lanes need not wait for each other.
 * An array with P planes is stored as [strip of LANES tiles][cell][plane][LANES]. */

enum { TILE_SLICES = VOLUME ? 2 : 1 }; /* in blocks */

/* A cell of some tiles, and the sites that it is. */
typedef struct {
    uint cell, block;
    uint first; /* of the tiles, unless they are `scattered` */
    intv tile, slice, row, col;
    maskv present;
    bool scattered;
} spot;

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

/* The first sites of some tiles. */
INLINE spot corner_of(tile_layout tiles, uint first) {
    const intv tile = (int)first + LANE, line = tile / (int)tiles.tiles.cols,
               slice = line / (int)tiles.tiles.rows;
    return (spot){0,
                  0,
                  first,
                  tile,
                  slice * (int)(TILE_SLICES * tiles.block.slices),
                  (line - slice * (int)tiles.tiles.rows) * (int)(2 * tiles.block.rows),
                  (tile - line * (int)tiles.tiles.cols) * (int)(2 * tiles.block.cols),
                  NONE,
                  false};
}

INLINE int tiles_over(int place, uint side) {
    return place < 0 ? -1 : place >= (int)side;
}

/* The position may lie one site outside the tile. */
INLINE spot spot_at(grid_layout layout, tile_layout tiles, spot corner, position at) {
    const tile_extent size = tiles.block;
    const int deep = VOLUME ? tiles_over(at.slice, 2 * size.slices) : 0,
              down = tiles_over(at.row, 2 * size.rows), right = tiles_over(at.col, 2 * size.cols);
    const uint slice = at.slice - deep * 2 * size.slices, row = at.row - down * 2 * size.rows,
               col = at.col - right * 2 * size.cols;
    spot out = {(slice * 2 * size.rows + row) * 2 * size.cols + col,
                4 * (slice >= size.slices) + 2 * (row >= size.rows) + (col >= size.cols),
                corner.first,
                corner.tile + (deep * (int)tiles.tiles.rows + down) * (int)tiles.tiles.cols + right,
                corner.slice + at.slice,
                corner.row + at.row,
                corner.col + at.col,
                NONE,
                deep || down || right};
    out.present = is_site(layout, out.slice, out.row, out.col);
    return out;
}

INLINE position step_from(position at, uint side) {
    return (position){at.slice + slice_step(side), at.row + row_step(side),
                      at.col + col_step(side)};
}

INLINE intv site_of(grid_layout layout, spot here) {
    return (here.slice * (int)layout.rows + here.row) * (int)layout.cols + here.col;
}

INLINE size_t offset_of(tile_layout tiles, uint tile, uint cell, uint planes) {
    return ((size_t)(tile / LANES) * tiles.cells + cell) * planes * LANES + tile % LANES;
}

/* Of a spot that is not scattered; its planes lie LANES apart. */
#define PLANES_OF(array, tiles, here, planes)                                                      \
    ((array) + offset_of(tiles, (here).first, (here).cell, planes))

/* A scattered spot outside the grid reads as 0, and is not written. */
INLINE floatv read_plane(global const float *array, tile_layout tiles, spot here, uint planes,
                         uint plane) {
    if (!here.scattered)
        return load(PLANES_OF(array, tiles, here, planes) + plane * LANES);
    floatv x;
    for (int i = 0; i < WIDTH; i++)
        LANE_OF(float, x, i) =
            LANE_OF(int, here.present, i)
                ? array[offset_of(tiles, LANE_OF(int, here.tile, i), here.cell, planes) +
                        plane * LANES]
                : 0;
    return x;
}

INLINE void scatter_plane(global float *array, tile_layout tiles, spot here, uint planes,
                          uint plane, floatv x) {
    for (int i = 0; i < WIDTH; i++)
        if (LANE_OF(int, here.present, i))
            array[offset_of(tiles, LANE_OF(int, here.tile, i), here.cell, planes) + plane * LANES] =
                LANE_OF(float, x, i);
}
