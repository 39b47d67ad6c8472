/* How a grid lies in memory.
 *
 * Sites are split by the colours of a chessboard, so that a sweep reads one colour and writes the
 * other. A line is a row, counted on through the slices of a volume. A line of one colour takes
 * `pitch` sites: a strip of margin, then its own, padded to whole strips. Before the first line and
 * after the last there is a line of margin, or in a volume a slice. An array with P planes is
 * stored a strip at a time, [strip][plane][BP_STRIP]: a full pass is one stream, and a strip that
 * wakes alone is a few cache lines. Sites outside the grid are joined to nothing.
 *
 * A rank stores only its own slab, and counts lines from there; slices and rows are the whole
 * grid's. Where it has a neighbour, the margin is a copy of that rank's nearest layer.
 *
 * The engine's file defines VALUES, the floats in a message. A site holds the messages into it, as
 * planes [side][value]. */
/* Interface 4 */

typedef struct {
    grid_layout layout;
    global const float *model; /* the unary, then the forward edges */
    global const float *messages;
    global const float *table; /* of a K-state grid's smoothness */
} grid;

/* WIDTH sites of one line and colour: columns 2 (index + lane) + parity. */
typedef struct {
    uint line, slice, row, colour, index, parity, site;
} place;

INLINE uint line_start(grid_layout layout, uint line, uint colour) {
    return ((line + (VOLUME ? layout.rows : 1)) * 2 + colour) * layout.pitch + BP_STRIP;
}

INLINE place place_at(grid_layout layout, uint line, uint colour, uint index) {
    const uint whole = layout.first_line + line, slice = VOLUME ? whole / layout.rows : 0,
               row = whole - slice * layout.rows;
    return (place){line,
                   slice,
                   row,
                   colour,
                   index,
                   (slice + row + colour) & 1,
                   line_start(layout, line, colour) + index};
}

/* A job is a line, or on a GPU one of its interleaved parts. */
#if GROUP == 1
#define PARTS(layout) 1u
#else
#define PARTS(layout) (layout).parts
#endif

INLINE uint line_of(grid_layout layout, uint job) {
    const uint index = job / PARTS(layout);
    return index < layout.lines.before ? index : index + layout.lines.gap;
}

INLINE span all_rows(grid_layout layout) {
    return group_share(layout.lines.count * PARTS(layout), 1);
}

INLINE span rows_of(grid_layout layout, const STATE state) {
    return group_share(state->halted ? 0 : layout.lines.count * PARTS(layout), 1);
}

/* Each place of this work-item among `rows`, for the colours from `low` to `high`. */
#define FOR_EACH_PLACE(here, layout, rows, low, high)                                              \
    for (uint job_ = (rows).first; job_ < (rows).end; job_++)                                      \
        for (uint colour_ = (low); colour_ <= (high); colour_++)                                   \
            for (place here = place_at(layout, line_of(layout, job_), colour_,                     \
                                       job_ % PARTS(layout) * STRIDE + OWN_START);                 \
                 2 * here.index < (layout).cols;                                                   \
                 here.index += STRIDE * PARTS(layout), here.site += STRIDE * PARTS(layout))

INLINE size_t at(uint site, uint planes, uint plane) {
    return ((size_t)(site / BP_STRIP) * planes + plane) * BP_STRIP + site % BP_STRIP;
}

INLINE floatv own(global const float *array, uint planes, uint plane, place here) {
    return *(global const floatv *)(array + at(here.site, planes, 0) + (size_t)plane * BP_STRIP);
}

INLINE void set_own(global float *array, uint planes, uint plane, place here, floatv value) {
    *(global floatv *)(array + at(here.site, planes, 0) + (size_t)plane * BP_STRIP) = value;
}

/* Asks a CPU for the first planes of a site's strip. */
INLINE void fetch_strip(global const float *array, uint planes, uint site) {
    for (uint plane = 0; plane < min(planes, 4u); plane++)
        prefetch_line(array + at(site, planes, plane), SOON);
}

/* For the strip that the row below will need shortly. */
INLINE void fetch_ahead(grid_layout layout, global const float *array, uint planes, place here) {
    fetch_strip(array, planes, here.site + 3 * layout.pitch);
}

INLINE int line_step(grid_layout layout, uint side) {
    return slice_step(side) * (int)layout.rows + row_step(side);
}

/* Only diagonal neighbours have a site's own colour. */
INLINE uint colour_beside(uint colour, uint side) {
    return SIDES == 8 && side >= 4 ? colour : colour ^ 1;
}

/* Where the neighbours on one side lie; if that is in another column, perhaps one site on. */
INLINE uint site_beside(grid_layout layout, place here, uint side) {
    return line_start(layout, here.line + line_step(layout, side),
                      colour_beside(here.colour, side)) +
           here.index;
}

typedef struct {
    uint site;   /* this place's own */
    long strips; /* from its strip to theirs */
    long shift;  /* and then in sites */
    int end;     /* the lane that the shift may carry into the next strip */
    long carry;  /* 1, -1, or 0 if it does not */
    bool apart;  /* they are in other columns */
} neighbours;

INLINE neighbours neighbours_of(grid_layout layout, place here, uint side) {
    const int across = col_step(side);
    const long halves =
        2 * line_step(layout, side) + (int)colour_beside(here.colour, side) - (int)here.colour;
    const long shift = across ? (long)here.parity - (across < 0) : 0;
    const bool at_end = here.site % BP_STRIP == (across < 0 ? 0 : BP_STRIP - WIDTH);
    return (neighbours){here.site,
                        halves * (layout.pitch / BP_STRIP),
                        shift,
                        across < 0 ? 0 : WIDTH - 1,
                        at_end ? shift : 0,
                        across != 0};
}

INLINE floatv theirs(neighbours them, global const float *array, uint planes, uint plane) {
    global const float *first = array + at(them.site, planes, 0) + them.strips * planes * BP_STRIP;
    if (!them.apart)
        return *(global const floatv *)(first + (size_t)plane * BP_STRIP);
    first += them.shift;
    const float last =
        (first + them.carry * (planes - 1) * BP_STRIP)[(size_t)plane * BP_STRIP + them.end];
#if WIDTH == 1
    return last;
#else
    return LANE == them.end ? (floatv)last : load(first + (size_t)plane * BP_STRIP);
#endif
}

INLINE floatv beside(grid_layout layout, global const float *array, uint planes, uint plane,
                     place here, uint side) {
    return theirs(neighbours_of(layout, here, side), array, planes, plane);
}

/* The forward edges are the last of the model's `planes`. */
INLINE floatv edge_beside(grid g, uint planes, place here, uint side) {
    const uint plane = planes - DIRECTIONS + side / 2;
    if (is_forward(side))
        return own(g.model, planes, plane, here);
    return beside(g.layout, g.model, planes, plane, here, side);
}

INLINE intv column_of(place here) {
    return 2 * ((int)here.index + LANE) + (int)here.parity;
}
/* In the rank's arrays; and in the whole grid, where numbers past 2^32 wrap around. */
INLINE intv variable_of(grid_layout layout, place here) {
    return (int)(here.line * layout.cols) + column_of(here);
}
INLINE intv variable_number(grid_layout layout, place here) {
    return as_intv(as_uintv(variable_of(layout, here)) + layout.first_line * layout.cols);
}
INLINE maskv inside(grid_layout layout, place here) {
    return column_of(here) < (int)layout.cols;
}

/* Whether every lane has all its neighbours. */
INLINE bool is_interior(grid_layout layout, place here) {
    return (!VOLUME || (here.slice > 0 && here.slice + 1 < layout.depth)) && here.row > 0 &&
           here.row + 1 < layout.rows && here.index > 0 && 2 * (here.index + WIDTH) < layout.cols;
}

INLINE maskv has_neighbour(grid_layout layout, place here, uint side) {
    const bool has_line = here.row + row_step(side) < layout.rows &&
                          (!VOLUME || here.slice + slice_step(side) < layout.depth);
    return has_line ? inside(layout, here) & within(column_of(here) + col_step(side), layout.cols)
                    : NONE;
}

/* Twice the factor's number, plus one if the target is the factor's second variable. */
INLINE intv message_number(grid_layout layout, place here, uint side) {
    const intv edge = edge_number(layout, (int)here.slice, (int)here.row, column_of(here), side);
    return as_intv(2 * as_uintv(edge) + (uint)!is_forward(side));
}

/* The rank's array is laid out as a grid of the layers that it holds. */
INLINE floatv given_edge(grid_layout layout, global const float *edges, place here, uint side) {
    grid_layout held = layout;
    held.depth = VOLUME ? layout.held_layers : 1;
    held.rows = VOLUME ? layout.rows : layout.held_layers;
    const uint slice = VOLUME ? here.line / layout.rows : 0, row = VOLUME ? here.row : here.line;
    return from_model(edges, edge_number(held, (int)slice, (int)row, column_of(here), side), 1,
                      has_neighbour(layout, here, side));
}

/* The active set. A strip is awake in iteration t if its stamp is t. Odd and even iterations have
 * their own stamps, so that no launch reads what it writes, and none needs clearing. */
INLINE uint stamp_of(uint site, uint iteration) {
    return site / BP_STRIP * 2 + (iteration & 1);
}

INLINE bool is_awake(global const uint *stamps, uint site, bp_step step) {
    return step.everywhere || stamps[stamp_of(site, step.iteration)] == step.iteration;
}

/* Whether the strip has been woken since an iteration. */
INLINE bool woken_since(global const uint *stamps, uint site, int iteration) {
    return (int)max(stamps[stamp_of(site, 0)], stamps[stamp_of(site, 1)]) >= iteration;
}

INLINE void wake(global uint *stamps, uint site, uint iteration) {
    stamps[stamp_of(site, iteration)] = iteration;
}

/* A sweep's pass takes one colour; with diagonals, of every other row. */
INLINE uint pass_of(uint row, uint colour) {
    return SIDES == 8 ? colour + 2 * (row & 1) : colour;
}

/* When the neighbours on one side have their next turn. */
INLINE uint next_turn(place here, uint side, bp_step step) {
    const uint pass = pass_of(here.row + row_step(side), colour_beside(here.colour, side));
    return step.iteration + (!step.sweeping || pass < step.pass);
}

/* Sides to the left share their lines with those to the right. */
INLINE void wake_neighbours(grid_layout layout, global uint *stamps, place here, maskv changed,
                            bp_step step) {
    /* The lane at one end has a neighbour one site on. A branch on it would be mispredicted. */
    const uint further = here.parity ? (LANE_OF(int, changed, WIDTH - 1) & 1) * WIDTH
                                     : -(LANE_OF(int, changed, 0) & 1);
#pragma unroll
    for (uint side = 0; side < SIDES; side++) {
        const uint site = site_beside(layout, here, side), turn = next_turn(here, side, step);
        if (col_step(side) >= 0)
            wake(stamps, site, turn);
        if (col_step(side) > 0 && (WIDTH > 1 || (site + further) / BP_STRIP != site / BP_STRIP))
            wake(stamps, site + further, turn);
    }
}
