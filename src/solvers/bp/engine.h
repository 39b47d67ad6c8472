/* BP = engine x schedule. An engine holds the messages of one kind of model and supplies the steps;
 * engine.c puts steps together into the iterations of a schedule; attempt.c runs them until
 * they settle. */
#ifndef SETTLE_SOLVERS_BP_ENGINE_H
#define SETTLE_SOLVERS_BP_ENGINE_H

#include "device/workspace.h"
#include "solve/solver.h"
#include "solvers/bp/readout.h"
#include "solvers/bp/settings.h"

typedef struct engine engine;

/* Saved messages: the best state of this start, and of all starts. */
typedef enum { BEST_OF_START, BEST_OF_ALL, SNAPSHOTS } snapshot;

/* Messages that a batch copies aside as it goes, for the host to look at when it has ended. */
typedef struct {
    buffer copies; /* with room for one more than the capacity */
    size_t capacity, count;
    uint32_t before[BP_BATCH]; /* the iterations that they are copied before, in order */
} set_aside;

/* A trip to memory serves several iterations. It does them for every message, and leaves the old
 * messages as they were. */
typedef struct {
    uint32_t longest; /* iterations; 0 if the engine makes no trips */
    uint32_t few;     /* unconverged messages, from which plain iterations are quicker */
    buffer *next;     /* that it writes, and that is then swapped with the messages */
} trip_plan;

typedef struct {
    /* Optional: whether the model's tables have changed in a way that calls for a new engine. */
    bool (*outgrown)(const engine *self);
    /* Takes up the model's current tables and unaries. `feasible` is false on a contradiction. */
    bool (*load)(engine *self, bool *feasible, settle_error *error);
    void (*start)(engine *self, bp_start start);
    /* Runs up to `count` iterations, and brings self->state up to date. */
    bool (*advance)(engine *self, uint32_t count, settle_error *error);
    /* Tests every message and belief against the settings' tolerance. Unless the schedule sweeps,
     * the next iteration must wake all. */
    bool (*check)(engine *self, bp_findings *found, settle_error *error);
    /* Brings the messages to the host. */
    readout *(*fetch)(engine *self, settle_error *error);
    /* Adds them to the result if it can without a readout. It may be NULL. */
    bool (*give_messages)(engine *self, bool *given, settle_error *error);
    /* Optional, for a grid: the marginals of its own sites, with no effect on the iterations. */
    bool (*read_marginals)(engine *self, float *marginals, settle_error *error);
    void (*save)(engine *self, snapshot which);
    void (*restore)(engine *self, snapshot which);
    /* The Bethe ln Z of the messages. For MAP: decodes them, and gives the best score yet. */
    bool (*evaluate)(engine *self, double *score, settle_error *error);
    bool (*answer)(engine *self, settle_error *error);
    /* Optional: its arrays, to or from a checkpoint, in an order that no split changes. */
    void (*transfer)(engine *self, checkpoint *file);
    void (*transfer_pasts)(engine *self,
                           checkpoint *file); /* the same, if it remembers or has momentum */

    /* The steps of a device's iteration. Each queues launches for self->step. */
    void (*flood)(engine *self);
    void (*visit)(engine *self); /* one colour */
    void (*raise_levels)(engine *self);
    void (*measure)(engine *self);
    void (*draw_rings)(engine *self);
    void (*commit)(engine *self);
    /* Several iterations from self->step on, into trips.next; only if trips.longest is above 0. */
    void (*trip)(engine *self, uint32_t length);
} engine_class;

struct engine {
    const engine_class *class;
    const bp_settings *settings;
    const settle_model *model;
    workspace *work;
    ranks *ranks; /* that each hold a part of the messages; NULL if this has them all */

    monitor *watch;       /* of the solve under way */
    size_t message_count; /* of all ranks */
    uint32_t colours;
    bool floods_into_spare; /* a flood writes `spare`, and the two are then swapped */
    bool doubts_its_start; /* it chose a coarse start for two states, which may blur a thin boundary
                            */
    uint32_t seed;         /* of this start */
    float lowest_floor;    /* that step.log_floor may have to go down to */
    bool has_momentum;     /* see graph_momentum.c */
    float leap;            /* its last, in windows of plain sweeps */
    bool wake_all;         /* the next iteration ignores the active set */
    uint32_t horizon;      /* the next iteration before which the host needs all messages in step */
    bp_step step;
    bp_state state;    /* as last read */
    bp_findings found; /* by the last check on a device */

    buffer messages, spare, snapshots[SNAPSHOTS], device_state, findings;
    buffer pasts; /* of the messages, if the schedule remembers */
    set_aside aside;
    trip_plan trips;
    kernel *tick;
};

static inline buffer engine_copy_at(const engine *self, size_t index) {
    return buffer_part(self->aside.copies, index * self->messages.bytes / sizeof(float));
}

/* Each plans its buffers, and leaves compiling and allocating to load(). */
engine *grid_engine_new(const solver_context *context, const bp_settings *settings,
                        settle_error *error);
engine *graph_engine_new(const solver_context *context, const bp_settings *settings,
                         settle_error *error);
/* Gives a loaded general engine the messages of a host's, for a warm start. */
bool graph_engine_take_messages(engine *base, const host_bp *host, settle_error *error);
engine *serial_engine_new(const solver_context *context, const bp_settings *settings,
                          settle_error *error);
engine *forest_engine_new(const solver_context *context, const bp_settings *settings,
                          settle_error *error);

/* Resets the counters, and starts the messages. */
void engine_begin(engine *self, bp_start start, uint32_t seed);
/* Lets a halted engine go on, and not halt for a check before iteration `next_check`. */
void engine_resume(engine *self, uint32_t next_check);

/* For an engine that has a transfer: all its state. */
void engine_transfer(engine *self, checkpoint *file);
/* Tallies count in units of this many, so that those of all ranks fit in their 32 bits. */
static inline uint64_t engine_unit(const engine *self) {
    return 1 + self->message_count / 0x80000001;
}

/* What the engines on a device share. */
void engine_init(engine *self, const engine_class *class, const solver_context *context,
                 const bp_settings *settings);
#define RUNNING(self) BUF((self)->base.device_state), STRUCT((self)->base.step)
/* The floats of its messages, and of those of all ranks. */
void engine_plan(engine *self, size_t own_floats, size_t whole_floats);
/* An engine has several programs, so that a change of schedule compiles only some again. What few
 * runs need has a program of its own. */
typedef enum { FOR_ANY_SCHEDULE, FOR_THIS_SCHEDULE, FOR_ONE_JOB } program_role;
/* Builds an engine's file under the macros of its settings, and its own. `update` is a grid's
 * UPDATE_FILE. */
program *engine_build(engine *self, program_role role, shape form, const char *file,
                      const char *update, const define *defines);
/* Clears the findings, and gives the step for a check's launches. */
bp_step engine_begin_check(engine *self);
bool engine_end_check(engine *self, bp_findings *found, settle_error *error);
/* Whether a map of what is unconverged shows large residuals, as it does while there are any, or
 * all failures. */
static inline bool engine_maps_residuals(const engine *self) {
    return self->found.messages.unconverged > 0;
}
/* Queues iterations without waiting for them, and returns the number of the next. */
uint32_t engine_queue(engine *self, uint32_t count);
/* Begins the monitor's batch, and returns its iterations. */
uint32_t engine_batch(engine *self, size_t most);
bool engine_advance(engine *self, uint32_t count, settle_error *error);
void engine_save(engine *self, snapshot which);
void engine_restore(engine *self, snapshot which);

#endif
