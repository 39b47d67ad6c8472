/* Models: from a problem's options, as a config would make them, or a factor graph built by hand.
 * A model must outlive its solvers, and must not change while one is solving. */
#ifndef SETTLE_MODEL_H
#define SETTLE_MODEL_H

#include "settle/options.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct settle_model settle_model;

/* Loads the problem that the options describe. Their arrays are not needed afterwards. */
SETTLE_API settle_model *settle_model_new(const settle_options *problem, settle_error *error);

/* A factor graph with no factors yet. */
SETTLE_API settle_model *settle_model_new_graph(size_t variables, const uint32_t *cardinalities,
                                                settle_error *error);
/* The table has `size` potentials (not logs), with the last variable of the scope varying fastest.
 * Equal tables are stored once on the device. */
SETTLE_API bool settle_model_add_factor(settle_model *model, const uint32_t *scope, size_t arity,
                                        const double *table, size_t size, settle_error *error);

/* Replaces a factor graph's evidence: a state for each variable, or -1. NULL clears it. */
SETTLE_API bool settle_model_set_evidence(settle_model *model, const int32_t *states, size_t count,
                                          settle_error *error);
/* Where a variable stands in evidence and in answers, from the number that the model's file gives
 * it. The two differ only for a .fg file. */
SETTLE_API bool settle_model_find_variable(const settle_model *model, size_t label, size_t *index,
                                           settle_error *error);
/* Replaces the unaries. A factor graph takes n x Kmax log potentials, which are soft evidence on
 * top of its factors; `ising` takes its field; other grids take rows x cols x K costs. */
SETTLE_API bool settle_model_set_unaries(settle_model *model, const settle_array *values,
                                         settle_error *error);

/* The variables, sites, bits or features. */
SETTLE_API size_t settle_model_size(const settle_model *model);
SETTLE_API void settle_model_free(settle_model *model);

#ifdef __cplusplus
}
#endif
#endif
