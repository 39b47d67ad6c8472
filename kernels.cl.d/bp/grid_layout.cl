/* How a grid lies in memory.
 *
 * Sites are split by the colours of a chessboard, so that a sweep reads one colour and writes the
 * other. A row of one colour takes `pitch` sites: a strip of margin, then its own, padded to whole
 * strips. There is a row of margin above and below. An array with P planes is stored a strip at a
 * time, [strip][plane][BP_STRIP]: a full pass is one stream, and a strip that wakes alone is a few
 * cache lines. Sites outside the grid are joined to nothing.
 *
 * The engine's file defines VALUES, the floats in a message. A site holds the messages into it, as
 * planes [side][value]. */
/* Interface 2 */

enum { LEFT, RIGHT, UP, DOWN, SIDES }; /* where a message comes from, in the order of the factors */

typedef struct {
    grid_layout layout;
    global const float *model; /* the unary, then the edges to the right and down */
    global const float *messages;
    global const float *table; /* of a K-state grid's smoothness */
} grid;

/* WIDTH sites of one row and colour: columns 2 (index + lane) + parity. */
typedef struct {
    uint row, colour, index, parity, site;
} place;

INLINE uint row_start(grid_layout layout, uint row, uint colour) {
    return ((row + 1) * 2 + colour) * layout.pitch + BP_STRIP;
}

INLINE place place_at(grid_layout layout, uint row, uint colour, uint index) {
    return (place){row, colour, index, (row + colour) & 1, row_start(layout, row, colour) + index};
}

/* A job is a row, or on a GPU one of its interleaved parts. */
#if GROUP == 1
#define PARTS(layout) 1u
#else
#define PARTS(layout) (layout).parts
#endif

INLINE span all_rows(grid_layout layout) {
    return group_share(layout.rows * PARTS(layout), 1);
}

INLINE span rows_of(grid_layout layout, const STATE state) {
    return group_share(state->halted ? 0 : layout.rows * PARTS(layout), 1);
}

/* Each place of this work-item among `rows`, for the colours from `low` to `high`. */
#define FOR_EACH_PLACE(here, layout, rows, low, high)                                              \
    for (uint job_ = (rows).first; job_ < (rows).end; job_++)                                      \
        for (uint colour_ = (low); colour_ <= (high); colour_++)                                   \
            for (place here = place_at(layout, job_ / PARTS(layout), colour_,                      \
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

INLINE uint facing(uint side) {
    return side ^ 1;
}

/* The neighbours on one side have the other colour, and in the same row they may lie one
 * site on. */
INLINE uint site_beside(grid_layout layout, place here, uint side) {
    return row_start(layout, here.row + (side == DOWN) - (side == UP), here.colour ^ 1) +
           here.index;
}

typedef struct {
    uint site;   /* this place's own */
    long strips; /* from its strip to theirs */
    long shift;  /* and then in sites */
    int end;     /* the lane that the shift may carry into the next strip */
    long carry;  /* 1, -1, or 0 if it does not */
    bool level;  /* they are in the same row */
} neighbours;

INLINE neighbours neighbours_of(grid_layout layout, place here, uint side) {
    const long rows = (here.colour ? -1 : 1) + (side == DOWN ? 2 : side == UP ? -2 : 0);
    const long shift = side == LEFT ? (long)here.parity - 1 : side == RIGHT ? here.parity : 0;
    const bool at_end = here.site % BP_STRIP == (side == LEFT ? 0 : BP_STRIP - WIDTH);
    return (neighbours){
        here.site,          rows * (layout.pitch / BP_STRIP), shift, side == LEFT ? 0 : WIDTH - 1,
        at_end ? shift : 0, side == LEFT || side == RIGHT};
}

INLINE floatv theirs(neighbours them, global const float *array, uint planes, uint plane) {
    global const float *first = array + at(them.site, planes, 0) + them.strips * planes * BP_STRIP;
    if (!them.level)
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

/* The edges to the right and down are the last two of the model's `planes`. */
INLINE floatv edge_beside(grid g, uint planes, place here, uint side) {
    const uint plane = planes - (side == LEFT || side == RIGHT ? 2 : 1);
    if (side == RIGHT || side == DOWN)
        return own(g.model, planes, plane, here);
    return beside(g.layout, g.model, planes, plane, here, side);
}

INLINE intv column_of(place here) {
    return 2 * ((int)here.index + LANE) + (int)here.parity;
}
INLINE intv variable_of(grid_layout layout, place here) {
    return (int)(here.row * layout.cols) + column_of(here);
}
INLINE maskv inside(grid_layout layout, place here) {
    return column_of(here) < (int)layout.cols;
}

/* Whether every lane has all four neighbours. */
INLINE bool is_interior(grid_layout layout, place here) {
    return here.row > 0 && here.row + 1 < layout.rows && here.index > 0 &&
           2 * (here.index + WIDTH) < layout.cols;
}

INLINE maskv has_neighbour(grid_layout layout, place here, uint side) {
    if (side == LEFT)
        return inside(layout, here) & (column_of(here) > 0);
    if (side == RIGHT)
        return column_of(here) + 1 < (int)layout.cols;
    return (side == UP ? here.row > 0 : here.row + 1 < layout.rows) ? inside(layout, here) : NONE;
}

/* Twice the factor's number, plus one if the target is the factor's second variable. */
INLINE intv message_number(grid_layout layout, place here, uint side) {
    const intv variable = variable_of(layout, here);
    const int row = here.row, cols = layout.cols, rights = layout.rows * (layout.cols - 1);
    if (side == LEFT || side == RIGHT)
        return 2 * (variable - row) - (side == LEFT);
    return 2 * (rights + variable) + (side == UP ? 1 - 2 * cols : 0);
}

/* Between this layout and arrays in the model's order, with `depth` values a site. */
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

INLINE void wake_neighbours(grid_layout layout, global uint *stamps, place here, maskv changed,
                            uint iteration) {
    const uint level = site_beside(layout, here, LEFT);
    wake(stamps, site_beside(layout, here, UP), iteration);
    wake(stamps, site_beside(layout, here, DOWN), iteration);
    wake(stamps, level, iteration);
    /* The lane at one end has a neighbour one site on. A branch on it would be mispredicted. */
    const uint further = here.parity ? (LANE_OF(int, changed, WIDTH - 1) & 1) * WIDTH
                                     : -(LANE_OF(int, changed, 0) & 1);
    if (WIDTH > 1 || (level + further) / BP_STRIP != level / BP_STRIP)
        wake(stamps, level + further, iteration);
}
