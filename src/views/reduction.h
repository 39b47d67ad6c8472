/* What a solver of factor graphs works on: the reduced graph of a model, by way of a factor graph
 * if the model is a grid. */
#ifndef SETTLE_VIEWS_REDUCTION_H
#define SETTLE_VIEWS_REDUCTION_H

#include "model/model.h"
#include "views/reduced_graph.h"

/* Starts the reduced graph; the model must outlast it. For `rescaled`, see scale.h. */
bool reduction_start(reduced_graph *reduced, pool *owner, const settle_model *model, bool rescaled,
                     settle_error *error);
/* Takes up the model's current unaries and evidence, and rules out the states that arc consistency
 * can. `feasible` is false on a contradiction. */
bool reduction_observe(reduced_graph *reduced, bool *feasible, settle_error *error);

/* The second half of that, for a caller that has ruled out more states. */
bool reduction_narrow(reduced_graph *reduced, bool *feasible, settle_error *error);

#endif
