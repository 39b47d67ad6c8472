/* The engine for binary and K-state grids, as its two files share it. */
#ifndef SETTLE_SOLVERS_BP_GRID_ENGINE_H
#define SETTLE_SOLVERS_BP_GRID_ENGINE_H

#include "solvers/bp/engine.h"
#include "solvers/bp/grid_plan.h"

typedef struct grid_engine {
    engine base;
    grid_plan plan;
    size_t groups;
    struct grid_engine *coarser; /* NULL unless the start is coarse to fine */
    grid_model *coarser_grid;
    double least_cost, least_edge_cost; /* of all sites and edges, which the kernels leave out */
    double scale;                       /* of min-sum's logs */
    int32_t *best;                      /* MAP: the best labels yet */
    double best_score;                  /* as the kernels count it, or the host if it decodes */
    uint32_t ties;
    pool *memory;
    readout reader; /* made when it is first needed */
    bool reader_is_current;

    buffer unaries, edges, table, model, stamps, failures, terms, exported;
    buffer beliefs, anchors, histories, restless; /* sweeps */
    buffer largest;                               /* selection */
    buffer labels, scratch; /* for a check's beliefs, and then the marginals */
    kernel *pack, *start, *check, *export, *write_marginals, *bethe, *refine, *label, *score;
    kernel *step, *commit, *reset_beliefs, *find_restless, *raise_levels;
} grid_engine;

#define GRID(self)                                                                                 \
    (self)->groups, STRUCT((self)->plan.layout), BUF((self)->model), BUF((self)->table),           \
        BUF((self)->base.messages)

/* grid_answer.c */
readout *grid_fetch(engine *base, settle_error *error);
bool grid_evaluate(engine *base, double *score, settle_error *error);
bool grid_answer(engine *base, settle_error *error);

#endif
