/* Several passes of a sweep for one trip to memory, on a CPU.
 *
 * A pass over a line needs only the pass before it, on the layers to either side. So a work-group
 * takes many passes down its share of the lines in one launch, each a layer behind the last, while
 * those lines are still in its cache. Each stops a layer short of the last at both ends, since the
 * lines beyond are another group's:
 *
 *     pass 0    ################
 *     pass 1    .##############.      #  done in the launch of pass 0
 *     pass 2    ..############..      .  done in the pass's own launch
 *
 * Every pass still has its launch, which does the ends and hands in the pass's tally. So messages
 * and counts are those of one pass after another.
 *
 * What is done in place cannot be undone. So a group begins a sweep early only once it has seen,
 * in the sweep before, something that will keep bp_tick.cl from halting there. */
/* Interface 6 */
#include "grid_lines.cl"
#include "trapezoid_shared.h"

/* The lines that a pass does before the next follows it, and finds them in the inner caches. */
enum { STEP = VALUES == 1 ? 4 : 1 };

/* A work-group's record, from launch to launch. */
typedef struct {
    tally seen[TRAPEZOID_PASSES];
    uint next[TRAPEZOID_PASSES]; /* the first line that a pass has yet to do */
    uint passes;                 /* that it has begun */
    uint ended;                  /* of those, by their own launches */
} trapezoid;

/* The step that comes so many passes later. */
INLINE bp_step step_ahead(bp_step step, uint passes) {
    const uint colours = SIDES == 8 ? 4 : 2, sweeps = (step.pass + passes) / colours;
    step.pass = (step.pass + passes) % colours;
    step.iteration += sweeps;
    step.everywhere &= sweeps == 0 || DAMPS;
    return step;
}

INLINE void begin_pass(global trapezoid *own, uint pass, uint first_line) {
    own->seen[pass] = (tally)EMPTY_TALLY;
    own->next[pass] = first_line;
    own->passes = pass + 1;
}

/* Whether the pass `next` is sure to be run, given what the one before it has seen so far. */
INLINE bool is_sure(bp_step next, global const tally *seen, const STATE state) {
    return next.pass > 0 || some(seen->unconverged > 0) ||
           (next.iteration < state->next_check && some(seen->moving > 0));
}

/* Takes a pass on to the line `end` of the share. */
INLINE void go_on(grid g, global float *messages, span rows, global trapezoid *own, uint pass,
                  uint end, scratch_row work, bp_step step, bool is_far, global uint *stamps,
                  SWEEP_ARGUMENTS) {
    for (uint job = own->next[pass]; job < end; job++) {
        const uint line = line_of(g.layout, rows.first + job);
        if (is_line_awake(g.layout, stamps, line, step))
            visit_line(g, messages, line, work, own->seen + pass, step, is_far, stamps, beliefs,
                       anchors, histories, windows);
        own->next[pass] = job + 1;
    }
}

/* Ends one pass. If an earlier launch has begun it, only a rim is left at each end of the share. If
 * not, this launch begins up to `most`, which trail its front by a layer each. */
KERNEL grid_visit(GRID_ARGUMENTS, bp_step given, global uint *stamps, SWEEP_ARGUMENTS,
                  global trapezoid *records, uint most) {
    DECLARE_SCRATCH(work);
    const grid g = GRID;
    const span rows = rows_of(layout, state);
    const uint lines = rows.end - rows.first, layer = VOLUME ? layout.rows : 1;
    global trapezoid *own = records + 2 * own_group() + layout.lines.on_border;
    if (lines == 0)
        return;
    if (own->ended == own->passes) {
        own->ended = 0;
        begin_pass(own, 0, 0);
    }
    const uint now = own->ended++, rim = now * layer;
    const uint deepest =
        now == 0 && layout.lines.staggered ? min(most, (lines - 1) / (2 * layer) + 1) : 1;
    own->next[now] = 0;
    for (uint front = 0, begun = 1; front < lines;) {
        if (now > 0 && front == rim)
            own->next[now] = front = lines - rim;
        front = min(front + STEP, now > 0 && front < rim ? rim : lines);
        for (uint ahead = 0; ahead < begun && ahead * layer < front; ahead++) {
            go_on(g, messages, rows, own, now + ahead, front - ahead * layer, work,
                  step_ahead(given, ahead), ahead < 2, stamps, beliefs, anchors, histories,
                  windows);
            if (ahead + 1 == begun && begun < deepest &&
                is_sure(step_ahead(given, begun), own->seen + ahead, state)) {
                begin_pass(own, begun, begun * layer);
                begun++;
            }
        }
    }
    submit_sites(own->seen[now], &state->now, 0);
}
