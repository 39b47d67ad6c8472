/* Small graphical models, and other models that say the same as they or their halves do. */
#ifndef SETTLE_TESTS_CONFORMANCE_SPECIMENS_H
#define SETTLE_TESTS_CONFORMANCE_SPECIMENS_H

#include "conformance/subjects.h"

enum { MOST_VARIABLES = 12, MOST_STATES = 3, MOST_SCOPE = 3 };

/* The model's own, or that of a grid. */
const factor_graph *graph_of(settle_model *model);

/* Each of these falls into two halves that nothing joins, and gives BP only one fixed point. All
 * but ISING_GRID have a variable that is held to one state. */
typedef enum {
    TWO_TREES,    /* with strong tables, and zeros */
    TWO_LOOPS,    /* strong too, but one loop to a half has one fixed point (Weiss) */
    TWO_NETWORKS, /* the same, as a Bayesian network */
    ISING_GRID,   /* so weak that three neighbours' tanh(J) add up to under 1 (Mooij and Kappen) */
    POTTS_GRID,   /* likewise */
} specimen_kind;

enum { HELD = 7 }; /* that variable */

settle_model *specimen_new(specimen_kind kind, uint32_t seed);

typedef enum { BOTH_HALVES = -1, FIRST_HALF, SECOND_HALF } half;
typedef enum { BY_EVIDENCE, BY_HARD_FACTOR, BY_CUTTING_DOWN, NOT_AT_ALL } holding;

typedef struct {
    half kept;
    holding held;
    uint32_t shuffled; /* 0, or a seed for the order of variables, states, factors and scopes */
    bool is_network;   /* the last variable of each scope must stay so */
} rewriting;

/* A factor graph, with the specimen's number for each of its variables and their states. */
typedef struct {
    settle_model *model;
    uint32_t variables;
    uint32_t variable[MOST_VARIABLES], state[MOST_VARIABLES][MOST_STATES];
} rewritten;

rewritten rewrite(settle_model *specimen, rewriting how);

#endif
