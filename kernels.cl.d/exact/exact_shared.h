/* What the host and contract.cl share. Both compile this file, so a change here does need a
 * rebuild. */
#ifndef SETTLE_EXACT_SHARED_H
#define SETTLE_EXACT_SHARED_H

/* Into the tensors of out = a x b, in entries. */
typedef struct {
    unsigned a, b, out;
} offsets;

typedef struct {
    unsigned at;    /* its first word in its buffer */
    unsigned plane; /* the words from a wide number's mantissa to its exponent */
    unsigned scale; /* its place in the array of scales */
} operand;

/* A list in the table of offsets, or in that of lanes. */
typedef struct {
    unsigned first, count;
} offset_list;

/* One launch. A row's offsets are one of `high` plus one of `low`. */
typedef struct {
    operand a, b, out;
    offset_list high, low, terms, columns;
    offset_list gathered; /* for rearranging: where each lane of `out` lies in `a` */
    unsigned lanes;       /* of `out`, padding included */
    unsigned a_has_lanes, b_has_lanes;
    int headroom; /* log2 of the terms in an entry of the finished sum, rounded up */
} exact_job;

/* A tensor of floats stands for its entries times 2^exponent. */
typedef struct {
    unsigned top; /* the bits of the largest entry */
    int exponent;
    unsigned raised; /* whether an entry was raised to the floor */
} tensor_scale;

enum {
    /* A float is 0, or lies between these powers of two. So no product of two underflows, and
     * MOST_TERMS products add up with no overflow. */
    FLOOR_BITS = -63,
    CEILING_BITS = 57,
    MOST_TERMS = 1 << 12,

    TILE_COLUMNS = 4, /* that a work-item sums at once, in floats */

    /* The exponents of wide numbers stay within the first, and 0 has the second. */
    WIDE_BITS = 1 << 26,
    ZERO_EXPONENT = -(1 << 29),
};

#endif
