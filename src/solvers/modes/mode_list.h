/* The modes that have been found in a model. */
#ifndef SETTLE_SOLVERS_MODES_MODE_LIST_H
#define SETTLE_SOLVERS_MODES_MODE_LIST_H

#include "views/reduced_graph.h"

enum { MOST_MODES = 256 };

typedef struct {
    double *chances; /* by state */
    double entropy;
    double log_z;   /* that, plus the mean log weight: a lower bound, if no table has zeros */
    bool by_chance; /* only one start has reached it, a random one or a hint */
} mode;

/* It starts with its first fields set and the rest 0. */
typedef struct {
    const reduced_graph *reduced; /* with its evidence, and feasible */
    pool *memory;
    double penalty; /* the log that stands for a zero, negated */
    double budget;  /* in the units of effort.h */
    uint32_t seed;

    mode modes[MOST_MODES];
    size_t count;
    bool overflows;  /* some that may matter have been left out */
    bool has_blocks; /* mixing them has given most of the modes */
    double floor;    /* of ln Z */
} mode_list;

#endif
