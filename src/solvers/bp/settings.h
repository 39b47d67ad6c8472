/* BP's keys, read into one structure, and the table of schedules. */
#ifndef SETTLE_SOLVERS_BP_SETTINGS_H
#define SETTLE_SOLVERS_BP_SETTINGS_H

#include "bp/bp_shared.h"
#include "solve/solver.h"

/* What a schedule asks of an engine. */
typedef enum {
    FORM_FLOOD,  /* every message at once */
    FORM_SWEEP,  /* one colour after another */
    FORM_SELECT, /* measure all, and commit those that a predicate picks */
    FORM_RINGS,  /* the same, ring by ring around the largest residuals */
    FORM_SERIAL, /* one message at a time, on the host */
} schedule_form;

typedef struct {
    const char *name;
    schedule_form form;
    const char *predicate; /* the kernel file that defines selected() */
    bool skips_converged;  /* it never picks a converged message */
    bool largest_only;     /* nor any but the largest into a variable */
} schedule;

/* Where the general engine works out marginals, ln Z and labels. */
typedef enum { READOUT_AUTO, READOUT_HOST, READOUT_DEVICE } readout_place;

typedef struct {
    const schedule *schedule;
    inference_task task;
    uint32_t seed, restarts;
    float tolerance, damping;
    float fine_tolerance; /* the smallest changes that are followed, in case they add up */
    float inertia;        /* fixed, unless it is adaptive */
    bool adaptive;        /* each variable has its own inertia level */
    bp_drop drop;
    bool has_own_drop; /* the user's random_drop.cl, which may drop messages under any `drop` */
    bp_start start;
    bool remembers;   /* the user's schedule reads a message's age, updates or memory */
    bool by_rule;     /* messages go through message_update.cl as it is written */
    bool has_edits;   /* the user has edited a file that trips would pass over */
    bool edits_trips; /* or one of theirs */
    float parameters[BP_PARAMETERS], of_schedule[BP_PARAMETERS]; /* see bp_state */
    const char *custom_file;
    uint32_t depth;   /* of a splash or wave */
    float root_share; /* of a splash; 0 for a wave */
    bool reweighted;  /* a variable shares its belief among its factors; see map/graph_dual.c */
    bool general;     /* never the grid engine */
    bool polishes;    /* a grid's labels are decoded and polished on the host, as a graph's are */
    uint32_t levels;  /* of a coarse-to-fine start; 0 to choose */
    readout_place readout;
} bp_settings;

extern const key bp_keys[];

bool bp_settings_read(bp_settings *settings, const settle_options *options, settle_error *error);
/* Whether the run goes on past the tolerance, until it is near the fixed point. */
static inline bool bp_follows_drift(const bp_settings *settings) {
    return settings->adaptive && settings->task != TASK_MAP;
}
/* Whether a step may be only rounding. A belief's is the sum of several messages', and so is that.
 */
static inline bool bp_is_fine(const bp_settings *settings, float step) {
    return step <= 4 * settings->fine_tolerance;
}
static inline bool bp_drops(const bp_settings *settings) {
    return settings->drop.kind != DROP_NONE || settings->has_own_drop;
}
/* Sweeps with no inertia, drop or damping, for the same task and update. */
bp_settings bp_plain_sweeps(const bp_settings *original);

#endif
