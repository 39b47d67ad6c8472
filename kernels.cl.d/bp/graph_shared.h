/* The structures that the host and the general engine's kernels share. Both compile this file, so a
 * change here does need a rebuild. */
#ifndef SETTLE_GRAPH_SHARED_H
#define SETTLE_GRAPH_SHARED_H

enum {
    BP_HUB = 64,    /* a variable of higher degree gets a work-group to itself */
    BP_BINS = 1024, /* in the histogram of residuals */
};

/* A binary model's messages and cavities are RATIOS if no table's logs span more than RATIO_RANGE.
 * No message then lies further from 1 than that. Beliefs stay logs, so unaries and degrees may be
 * of any size. A belief beyond SURE_ODDS is sent as that: its cavity still outweighs any table by
 * e^20, so no float can tell. Messages into a variable with one state left are FIXED_RATIO, which
 * is 1 with a sign that says so. */
#define RATIO_RANGE 20.0F
#define SURE_ODDS (3 * RATIO_RANGE)
#define FIXED_RATIO (-1.0F)

/* These two depend on the work-items in a group. A hub of more edges than a piece is shared among
 * groups. A GPU moves a cavity in aligned vectors of four. */
#define PIECE_EDGES(group) ((group) == 1 ? 1U << 16 : 512U)
#define CAVITY_ROOM(states, group) ((group) == 1 ? (states) : ((states) + 3) & ~3U)

/* Which of the general engine's beliefs a launch renews: all but no cavities, or all, for a check;
 * all, with the anchors; all, with the histories too; and within an iteration, all, those with a
 * new message, or those of a sweep. */
enum {
    BELIEVE_ALONE,
    BELIEVE_PLAIN,
    BELIEVE_ANCHOR,
    BELIEVE_RESET,
    BELIEVE_FLOOD,
    BELIEVE_CHANGED,
    BELIEVE_VISIT
};

/* LANES messages of one shape, side by side; see graph_update.cl. */
typedef struct {
    unsigned first_value; /* in the messages */
    unsigned states;      /* of the targets */
    unsigned sources;     /* the arity less one */
    unsigned first_link;  /* in the links */
    unsigned first_entry; /* in the tables */
    unsigned outer;       /* joint states of all sources but the last */
    unsigned used;        /* lanes */
    unsigned flags;
} graph_bundle;
enum {
    BUNDLE_SHARED = 1,
    BUNDLE_LINEAR = 2,
    BUNDLE_HUB = 4,
    BUNDLE_POTTS = 8,
    BUNDLE_ROWS = 16,
    BUNDLE_SPLIT = 32,
};

/* A bundle whose table is summed in pieces; see graph_split.cl. */
typedef struct {
    unsigned bundle, pieces, first_sum;
} graph_split;

/* Variables of one degree and cardinality may form a block, whose edges, cavities and states lie
 * side by side: each variable's next one is `stride` places on. A hub is alone in its block. */
typedef struct __attribute__((aligned(16))) {
    unsigned first_edge, degree;
    unsigned first_state, states;
    unsigned first_cavity;
    unsigned number; /* in the model */
    float excess;    /* max(0, sum over its factors of (1 - 1 / arity) - 1), the unit of inertia */
    unsigned short stride;
    unsigned short leads_bundles; /* its block has LANES variables, and whole bundles to itself */
} graph_variable;

/* A block that has a bundle for each of its variables' edges, however narrow it is; see
 * graph_blocks.cl. */
typedef struct {
    unsigned first_variable, first_state, first_bundle, degree, width;
    float excess;
} graph_block;

typedef struct {
    unsigned variable, number;
} graph_piece;

/* A variable's place in a splash or wave. */
typedef struct {
    float strength; /* the root's largest residual */
    unsigned root;
    int ring; /* the distance from the root, or -1 outside every region */
} graph_region;

#endif
