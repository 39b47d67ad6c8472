/* What every kind of solver is given, and what it supplies. */
#ifndef SETTLE_SOLVE_SOLVER_H
#define SETTLE_SOLVE_SOLVER_H

#include "base/options.h"
#include "model/model.h"
#include "solve/monitor.h"

typedef struct {
    pool *memory; /* lasts as long as the solver */
    const settle_model *model;
    const settle_options *options;
    struct workspace *work; /* NULL for a solver that runs on the host */
} solver_context;

typedef struct {
    const char *name;
    const key *const *keys;
    const char *defaults; /* "key=value,key=value", where they differ from the tables'; or NULL */
    unsigned models;      /* a bit for each model_kind that it solves */
    bool (*needs_device)(const settle_options *options); /* NULL if it always does */
    /* Lays the model out and plans its buffers; returns the solver's state. */
    void *(*plan)(const solver_context *context, settle_error *error);
    /* Optional: whether a change to the model's unaries calls for a new plan. */
    bool (*outgrown)(const void *state);
    /* Fills in watch->result. A warm solve starts where the last one ended. */
    bool (*solve)(void *state, monitor *watch, bool warm, settle_error *error);
} solver_class;

/* The keys that all solvers have. */
extern const key solver_keys[];

#endif
