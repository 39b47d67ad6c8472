/* A search for the best assignment. Its steps share the best one yet, a bound that no score
 * exceeds, the states that are still in question, and a budget. */
#ifndef SETTLE_SOLVERS_MAP_SEARCH_H
#define SETTLE_SOLVERS_MAP_SEARCH_H

#include "solve/instance.h"
#include "views/landscape.h"

/* It lasts as long as a plan, and must not move. */
typedef struct {
    const solver_context *context;
    reduced_graph reduced; /* built when first needed; a state that is ruled out has no weight */
    landscape of_grid;
    int32_t *labels; /* the best, if the score is finite */
    int32_t *trial;  /* for a step to fill and offer */

    /* The rest is of one solve. */
    monitor *watch;
    landscape land;
    score_range range;
    double score, bound;
    const char *finder;   /* the solver that found the labels, or that proved them */
    double budget, spent; /* in the units of effort.h */
    uint32_t iterations;
    uint32_t seed;
    double tolerance; /* of search_is_close() */
} map_search;

bool search_plan(map_search *self, const solver_context *context, settle_error *error);
/* Takes up the model's unaries and evidence. A grid stays one until it is lowered. */
bool search_begin(map_search *self, monitor *watch, settle_error *error);
bool search_lower(map_search *self, settle_error *error);
/* Fills in the result. */
bool search_end(map_search *self, settle_error *error);

/* Keeps `trial` if it scores higher, and says whether it did. */
bool search_offer(map_search *self, const char *finder);
void search_prove(map_search *self, double bound, const char *prover);

/* What rounding may leave between a score and a bound that are equal. */
double search_rounding(const map_search *self);
bool search_is_proved(const map_search *self);
/* Whether a gap is within the tolerance, as a share of what the best assignment loses against the
 * best of every factor. */
bool search_is_close(const map_search *self, double gap);

/* Counts iterations and their work, and traces them. False once the search should end: it is proved
 * or halted, or out of iterations, or has spent `limit`. */
bool search_step(map_search *self, uint32_t iterations, double work, double limit);
/* The same without a step. */
bool search_go_on(map_search *self, double limit);
/* Traces a score and a bound that a device has worked out in floats. */
void search_trace(map_search *self, double score, double bound);

#endif
