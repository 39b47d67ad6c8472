#ifndef SETTLE_MODEL_MODEL_H
#define SETTLE_MODEL_MODEL_H

#include "base/warnings.h"
#include "model/codes/code.h"
#include "model/codes/faults.h"
#include "model/evidence.h"
#include "model/grid.h"
#include "model/interaction.h"
#include "settle/model.h"

typedef enum { MODEL_GRAPH, MODEL_GRID, MODEL_CODE, MODEL_INTERACTION, MODEL_FAULTS } model_kind;

struct settle_model {
    pool memory;
    model_kind kind;
    double beta;           /* multiplies every log potential */
    uint32_t revision;     /* counts changes that a solver must plan again for */
    warning_list warnings; /* which every result of the model carries */

    /* Where it came from; NULL for a graph built by hand. */
    const struct problem_kind *problem;
    const settle_options *options;
    const char *encoding; /* of its text files; NULL if it has no key to name one */
    cutting cut;          /* with ranks, the problem loads only this rank's slab if it can */
    void *details;
    const struct lateral_source
        *lateral; /* if its interaction is learned; see solve/lateral_source.h */
    evidence
        seen; /* a file's; if it has several samples, each is solved in place of graph.observed */
    double *soft;    /* soft evidence: by state, the log of its weight; or NULL */
    uint32_t *query; /* the variables of a query file, or NULL */
    size_t query_count;
    const uint32_t *asked; /* the variables that answers are to cover, or NULL for all */
    size_t asked_count;
    settle_cases cases;        /* held in memory, if `has_cases` and there is no file */
    const char *cases_file;    /* a table of them, which is read as it is solved */
    const char *other_columns; /* that it may have, one name on each line */
    bool has_cases;
    grid_shape lattice; /* of a factor graph that lattice.h can view as a volume; else 0 */

    union {
        factor_graph graph;
        grid_model grid;
        code_model code;
        fault_model faults;
        interaction affinity;
    };
};

/* An empty model with beta = 1, for its maker to fill from its pool. */
settle_model *model_new(model_kind kind, settle_error *error);

/* What this rank holds of a model that was loaded in slabs; else one with no ranks. */
static inline slab model_slab(const settle_model *model) {
    return model->kind == MODEL_GRID          ? model->grid.part
           : model->kind == MODEL_INTERACTION ? model->affinity.held
                                              : (slab){0};
}

static inline bool model_is_graph(const settle_model *model, settle_error *error) {
    return (model && model->kind == MODEL_GRAPH) ||
           fail_input(error, "this model is not a factor graph");
}

#endif
