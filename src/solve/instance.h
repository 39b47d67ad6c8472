/* One solver at work on one model: its plan, its workspace and its solves. The public handle has
 * one, and a solver may have others, to run under a part of its budget. */
#ifndef SETTLE_SOLVE_INSTANCE_H
#define SETTLE_SOLVE_INSTANCE_H

#include "device/workspace.h"
#include "solve/solver.h"

/* Where a solver gets its device, if it comes to need one. */
typedef struct {
    settle_device *(*get)(void *context, settle_error *error);
    void *context;
    bool is_firm; /* it takes that device even if it is optional */
    /* Optional: is told when a job is the first to use an optional device, or its spare. */
    void (*on_connect)(void *context, const settle_device *device);
} device_source;

/* What all instances under one public handle share. */
typedef struct solver_shared {
    solver_table table;
    const solver_class *outermost; /* that the user has asked for */
    device_source devices;
    double opening_seconds;         /* spent on getting devices, which is no part of a solve */
    const struct instance *working; /* the last to be prepared, of those that run no other */
    settle_device *device;          /* NULL until one is got */
    bool has_used_gpu;              /* of an optional device, and not only its spare */
    double repeats;                 /* see job_repeats(); 0 counts as 1 */
    size_t setbacks;                /* of that device, when the plans were made */
    struct replacements *kernels;   /* the user's */
} solver_shared;

typedef struct instance {
    const solver_class *class;
    solver_context context;
    pool plan_memory;
    void *state;                       /* NULL until it is planned */
    uint32_t revision, table_revision; /* of the model, when it was */
    bool has_solved;                   /* on this plan, and the last solve met no contradiction */
    bool keeps_checkpoints;            /* those of the solver within which it runs */
    bool keeps_truth;                  /* and that one's truth, since it has the same question */
    double plan_seconds;               /* not yet charged to a solve */

    workspace *on_device, *on_spare; /* context.work is the one that it asked for last */
    settle_device *usual;            /* that job_work() called for, once it has been asked */
    double repeats;                  /* those of the job, when it was */
} instance;

/* The options, the model and `shared` must outlast it, and it must not move. */
void instance_init(instance *self, const solver_class *class, const settle_options *options,
                   const settle_model *model, solver_shared *shared);
/* The defaults of another solver, with those of the outer one's given keys that it has. */
settle_options *options_for_inner(const solver_class *class, const solver_context *outer,
                                  pool *owner, settle_error *error);
/* Frees its plan; it can be prepared again. */
void instance_forget(instance *self);

/* Plans, unless the last plan still holds. */
bool instance_plan(instance *self, settle_error *error);
/* The same, and takes up the evidence. A solve must come after this. */
bool instance_prepare(instance *self, settle_error *error);

/* It must be prepared. */
bool instance_cost(instance *self, double *operations, settle_error *error);
/* For a solver that finds out late whether it wants a device; `watch` is its solve's, or NULL. */
workspace *instance_workspace(instance *self, monitor *watch, settle_error *error);
/* The same for one that has counted the work at hand. It may not be the last one that it got. */
workspace *instance_workspace_for(instance *self, double work, monitor *watch, settle_error *error);
/* Whether the only device is an optional GPU, and the host would be done before that was ready. */
bool instance_prefers_host(instance *self, double host_work);
/* Whether a small job may do without the device that it has, which nobody has asked for. */
bool instance_may_stay_on_host(const instance *self);
/* The rate of the device that it would get for this much work, or with NAN for its usual job; 1 if
 * there is none. */
double instance_rate(instance *self, family kernels, double work);

/* The caller sets the monitor's result, its max_seconds and its callback. */
bool instance_solve(instance *self, monitor *watch, bool warm, settle_error *error);
/* Solves into `result` with a `share` of the time that another solver has left. Progress goes to
 * that one's caller, and cancelling halts both. If that one has halted already, this gets a moment
 * in which to find some answer. */
bool instance_solve_within(instance *self, monitor *outer, double share, settle_result *result,
                           bool warm, settle_error *error);
/* For a solver that has solve_cases; with any other it does nothing. It needs no preparing. */
bool instance_solve_cases(instance *self, case_batch *batch, monitor *outer, settle_error *error);

#endif
