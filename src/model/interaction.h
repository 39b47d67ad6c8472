/* The CLM's symmetric matrix f of attraction and repulsion. Its diagonal is always zero. */
#ifndef SETTLE_MODEL_INTERACTION_H
#define SETTLE_MODEL_INTERACTION_H

#include "base/pool.h"

#include <stdint.h>

typedef enum { INTERACTION_DENSE, INTERACTION_SPARSE, INTERACTION_IMAGE } interaction_kind;

/* f_ij = exp(-|x_i - x_j|^2 / 2) (1 - near + near exp(-d^2 / (2 reach^2))) - inhibition, for the
 * feature vectors x of two pixels a distance d apart. */
typedef struct {
    uint32_t rows, cols, channels;
    float *values; /* pixels x channels */
    float reach, near, inhibition;
} image_affinity;

typedef struct {
    interaction_kind kind;
    uint32_t features, layers;
    float *dense; /* features x features */
    /* Sparse: f_ij = offset, plus the value listed in row i, if there is one. */
    uint32_t *first_entry, *column;
    float *value, offset;
    image_affinity image;
} interaction;

typedef struct {
    uint32_t a, b;
    float value;
} weighted_pair;

typedef enum {
    PAIRS_OF_GRAPH,    /* a pair sets f_ab and f_ba; repeats are averaged */
    PAIRS_OF_TRIANGLE, /* it adds to both */
    PAIRS_OF_MATRIX,   /* it adds to f_ab alone; f is then averaged with its transpose */
} pair_meaning;

/* What was lost in making f symmetric, with a zero diagonal. */
typedef struct {
    bool asymmetry; /* entries that were averaged differed */
    bool diagonal;  /* it was not the same all along */
} matrix_losses;

/* The pairs are overwritten. */
bool interaction_from_pairs(interaction *out, pool *owner, size_t features, weighted_pair *pairs,
                            size_t count, pair_meaning meaning, matrix_losses *lost,
                            settle_error *error);
/* Takes over `values`. */
void interaction_from_dense(interaction *out, size_t features, float *values, matrix_losses *lost);

/* The mean of the entries off the diagonal, for a dense or sparse interaction. */
double interaction_mean(const interaction *f);
/* f = scale f + offset, off the diagonal. */
void interaction_rescale(interaction *f, double scale, double offset);

/* The entries that a dense or sparse interaction stores for a row; `offset` comes on top. */
typedef struct {
    size_t count;
    const float *value;
    const uint32_t *column; /* NULL if all are there */
} listed_row;

static inline listed_row interaction_listed(const interaction *f, size_t row) {
    if (f->kind == INTERACTION_DENSE)
        return (listed_row){f->features, f->dense + row * f->features, NULL};
    const uint32_t first = f->first_entry[row];
    return (listed_row){f->first_entry[row + 1] - first, f->value + first, f->column + first};
}
static inline uint32_t listed_column(listed_row row, size_t at) {
    return row.column ? row.column[at] : (uint32_t)at;
}

void interaction_row(const interaction *f, size_t row, float *out);

#endif
