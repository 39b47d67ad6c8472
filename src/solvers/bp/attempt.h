/* One start of BP: its iterations, and the checks that decide when it has converged or stalled. */
#ifndef SETTLE_SOLVERS_BP_ATTEMPT_H
#define SETTLE_SOLVERS_BP_ATTEMPT_H

#include "solvers/bp/convergence_rate.h"
#include "solvers/bp/engine.h"

/* What is known of the fixed point. */
typedef enum {
    FIXED_POINT_UNKNOWN,    /* the model has loops */
    FIXED_POINT_COMPUTABLE, /* a forest, under a schedule of the user's choice */
    FIXED_POINT_COMPUTED    /* a forest, on the forest engine */
} fixed_point;

/* The papers' schedules end when no residual is above the tolerance. If the full check then fails,
 * they go on by a stricter measure, and that is counted apart. */
typedef struct {
    uint64_t began; /* the iteration of this start at which its schedule ended; 0 until then */
    uint64_t iterations, updates;
    double seconds;
} closer_look;

/* Of the messages after that many iterations, and so with what the next one has `seen`. */
typedef struct {
    uint32_t iteration;
    double seconds;
    bp_tally seen;
    double true_error; /* NaN if it was not measured */
} trace_row;

typedef struct {
    /* The caller sets these. */
    engine *engine;
    fixed_point goal;
    bool warm;
    uint64_t earlier_iterations, updates; /* these two run on over all starts */
    closer_look closer;                   /* and so do its totals */

    bool is_over;
    settle_status status;
    bp_findings found; /* by the last full check */
    double distance;   /* of the beliefs from the fixed point; NaN unless that check passed */
    double score;      /* MAP: of the best assignment */

    trace_row last_row;
    convergence_rate progress;
    bp_tally best; /* of the state in the snapshot */
    bp_tally mark; /* what progress is measured against */
    uint32_t last_progress, next_decode;
    uint64_t saved_at; /* in updates; 0 for never */
} attempt;

/* The trace always has this many columns, and then `error` if the truth is known. */
enum { PLAIN_COLUMNS = 5 };
const char *const *attempt_columns(const engine *self);

/* On an engine that has begun. */
void attempt_begin(attempt *run);
/* One batch of iterations. It is over when it converges, stalls or reaches a limit. */
bool attempt_advance(attempt *run, settle_error *error);
bool attempt_end(attempt *run, settle_error *error);
void attempt_transfer(attempt *run, checkpoint *file);

/* Of this start, without any closer look. */
uint32_t attempt_iterations(const attempt *run);
/* The messages with a large residual; or if it is over and there are none, all that failed the
 * check. */
double attempt_unconverged(const attempt *run);
/* Whether the distance is known to be more than the schedule should leave. */
bool attempt_is_far(const attempt *run);

#endif
