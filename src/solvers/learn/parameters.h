/* Which entries of a graph's tables are learned, and how they follow from numbers with no bounds.
 * There is one such number for each entry. A zero stays a zero, and a Bayesian network stays one.
 */
#ifndef SETTLE_SOLVERS_LEARN_PARAMETERS_H
#define SETTLE_SOLVERS_LEARN_PARAMETERS_H

#include "model/model.h"

typedef enum { START_AS_GIVEN, START_UNIFORM, START_RANDOM } table_start;

typedef struct {
    factor_graph *graph;
    bool is_network;
    bool *is_free; /* by table */
    uint32_t *row; /* by table of a network: its entries sum to 1 in runs of this many; else 0 */
} parameters;

/* A graph that has the shape of a network counts as one if its rows sum to 1, or if told to
 * `insist`. `fixed` names tables, one on each line: by their variable, or else by a factor's
 * number. */
bool parameters_find(parameters *out, pool *owner, settle_model *model, bool insist,
                     const char *fixed, settle_error *error);
void parameters_start(const parameters *self, table_start start, uint32_t seed);

void parameters_read(const parameters *self, double *numbers);
void parameters_write(const parameters *self, const double *numbers);
/* From slopes in the entries' logs to slopes in the numbers, in place. */
void parameters_pull_back(const parameters *self, double *slopes);

#endif
