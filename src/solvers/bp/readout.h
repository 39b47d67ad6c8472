/* The host's side of any solver of factor graphs: it makes the reduced graph from a model, lowering
 * a grid if need be, and turns messages or marginals into a result. */
#ifndef SETTLE_SOLVERS_BP_READOUT_H
#define SETTLE_SOLVERS_BP_READOUT_H

#include "solve/solver.h"
#include "solvers/bp/host.h"

typedef struct {
    const settle_model *model;
    factor_graph lowered;
    reduced_graph reduced;
    host_bp host;
    int32_t *best; /* the best assignment yet */
    double best_score;
    bool refuted; /* a search has shown that there is none */
    bool exact;   /* the messages are the fixed point of a forest */
} readout;

bool readout_init(readout *self, pool *owner, const settle_model *model, bool max_product,
                  settle_error *error);
/* Takes up the model's current unaries and evidence. */
bool readout_observe(readout *self, bool *feasible, settle_error *error);

/* These three read self->host.messages. The first is an engine's evaluate(). */
bool readout_evaluate(readout *self, monitor *watch, double *score, settle_error *error);
bool readout_answer(readout *self, monitor *watch, settle_error *error);
/* The messages and the factors' marginals, if they are wanted. */
bool readout_extras(readout *self, settle_result *result, settle_error *error);

/* Probabilities by state, and by the entries of each factor of the reduced graph, one after
 * another. */
typedef struct {
    double log_z;
    double *of_states;
    double *of_entries; /* NULL unless wanted */
    double log_weight;  /* the mean, at beta = 1, over the reduced graph's factors */
} marginal_set;

/* Makes room for marginals, with those of factors if the result is to have them. */
bool marginal_set_init(marginal_set *out, pool *owner, const reduced_graph *reduced,
                       const settle_result *result, settle_error *error);
/* Takes one factor's probabilities into `log_weight` and `of_entries`, where it starts
 * at `offset`. */
void marginal_set_add_factor(marginal_set *out, const reduced_graph *reduced, uint32_t factor,
                             size_t offset, const double *probabilities);

bool readout_marginals(const readout *self, const marginal_set *found, settle_result *result,
                       settle_error *error);
bool readout_assignment(const readout *self, settle_result *result, settle_error *error);

#endif
