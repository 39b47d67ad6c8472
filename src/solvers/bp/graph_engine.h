/* The general engine, as its files share it. */
#ifndef SETTLE_SOLVERS_BP_GRAPH_ENGINE_H
#define SETTLE_SOLVERS_BP_GRAPH_ENGINE_H

#include "solve/answer.h"
#include "solvers/bp/border.h"
#include "solvers/bp/engine.h"
#include "solvers/bp/graph_layout.h"

enum { HISTORY_WORDS = 4, SUM_WORDS = 2 }; /* see graph_beliefs.cl and graph_sums.cl */

/* What graph_setup.cl works with. */
typedef struct {
    buffer factor_of, first_edge, slot_of, cavity_of, first_log, logs;
    kernel *index, *link, *fill_tables;
    bool has_tables; /* of the revision that the layout describes */
} graph_setup;

/* See graph_momentum.c. It starts as {0}. */
typedef struct {
    uint32_t windows;         /* of this run, with the plain one before it */
    uint32_t pause, next_run; /* in sweeps */
    uint32_t verdict;         /* of the last check */
} momentum;

typedef struct {
    engine base;
    pool *memory;
    readout reader;
    graph_part part;
    graph_layout layout;
    shape form;
    size_t scratch_each, effort;
    graph_setup setup;
    momentum speed;
    route *cavity_route, *variable_route; /* the second, for an array with a word for each */

    buffer variables, edge_values, edge_slots, first_peer, peers, bundles, links, targets, numbers,
        tables, blocks, hubs, pieces, splits;
    buffer unaries, beliefs, cavities, proposed, scratch, bundle_stamps, variable_stamps, residuals,
        failures, marks, piece_sums, variable_sums, edge_sums;
    buffer anchors, histories, oscillating, plain_beliefs, plain_cavities; /* sweeps */
    buffer earlier;              /* with momentum: the messages at the end of the last window */
    buffer next_cavities;        /* a fused flood */
    buffer labels, label_stamps; /* sweeps for MAP */
    buffer largest, regions, next_regions, bins; /* selection */
    kernel *start, *update, *check, *compare, *believe, *add_pieces, *believe_hubs, *spread;
    kernel *believe_blocks, *update_blocks; /* of a fused layout */
    kernel *find_oscillating, *mark_neighbours, *raise_levels, *extrapolate;
    kernel *find_largest, *choose, *histogram, *threshold, *seed, *grow;
    kernel *marginals, *bethe, *propose, *label, *hold,
        *sum_pieces; /* NULL until they are wanted */
} graph_engine;

/* Some bundles, and the beliefs and cavities that they are to read. */
typedef struct {
    size_t first, count;
    buffer beliefs, cavities;
} bundle_span;

/* Some variables, edges or pieces, and the work-groups that they are worth. */
typedef struct {
    size_t first, count, groups;
} listed_span;

static inline bundle_span bundles_between(const graph_engine *self, const colour_range *first,
                                          const colour_range *end) {
    return (bundle_span){first->first_bundle, end->first_bundle - first->first_bundle,
                         self->beliefs, self->cavities};
}

/* These two leave out the ghosts, which are their owners' to work on. */
static inline bundle_span all_bundles(const graph_engine *self) {
    return bundles_between(self, self->layout.ranges, layout_range(&self->layout, GHOST, 0));
}

static inline listed_span variables_between(const graph_engine *self, size_t first, size_t end) {
    const size_t effort =
        20 + 8 * self->layout.value_count / size_max(self->layout.variable_count, 1);
    return (listed_span){first, end - first, groups_for(self->form, end - first, effort)};
}

static inline listed_span edges_between(const graph_engine *self, size_t first, size_t end) {
    const size_t effort = 8 * self->layout.value_count / size_max(self->layout.edge_count, 1);
    return (listed_span){first, end - first, groups_for(self->form, end - first, effort)};
}

static inline listed_span a_group_for_each(size_t first, size_t end) {
    return (listed_span){first, end - first, end - first};
}

static inline listed_span all_variables(const graph_engine *self) {
    return variables_between(self, 0, layout_range(&self->layout, GHOST, 0)->first_variable);
}

static inline bool is_selective(const graph_engine *self) {
    const schedule_form form = self->base.settings->schedule->form;
    return form == FORM_SELECT || form == FORM_RINGS;
}

/* Any but a plain flood takes its half-steps apart, which keeps the plain one lean. */
static inline bool graph_updates_in_blocks(const graph_engine *self) {
    const bp_step *step = &self->base.step;
    return self->layout.fused && (step->sweeping || !(step->strict || step->damping > 0 ||
                                                      bp_drops(self->base.settings)));
}

/* graph_launch.c. Only kernels `on_bundles` work in vectors. */
program *graph_build_file(graph_engine *self, program_role role, const char *file, bool on_bundles);

/* For a kernel that starts with BUNDLE_ARGUMENTS. Returns its groups. */
size_t launch_on_bundles(graph_engine *self, kernel *code, bundle_span span, argument_list own);
/* For a kernel that starts with EDGE_ARGUMENTS. */
void launch_on_listed(graph_engine *self, kernel *code, listed_span span, argument_list own);

/* The kernels of graph_beliefs.cl: on one range; on one colour, with its cavities' way to other
 * ranks; and on all. In an iteration, the blocks of a fused layout may update their messages too.
 */
void believe_in(graph_engine *self, const colour_range *range, uint32_t mode, buffer messages,
                buffer beliefs, buffer cavities);
void believe_colour(graph_engine *self, uint32_t colour, uint32_t mode, buffer messages,
                    buffer beliefs, buffer cavities);
void believe_everywhere(graph_engine *self, uint32_t mode, buffer messages, buffer beliefs,
                        buffer cavities);
/* Returns all bundles, with the beliefs and cavities that the messages give by themselves. */
bundle_span believe_plainly(graph_engine *self);

/* graph_split.c: the entries of the longest table that one work-item takes; and the launch that
 * must come before any that works out these bundles' candidates. */
size_t graph_longest_table(const graph_engine *self);
void sum_split_tables(graph_engine *self, bundle_span span, bool even_if_halted);

/* graph_plan.c. A failure shows in the workspace. */
void graph_plan(graph_engine *self);

/* graph_setup.c: brings the device's layout, tables and unaries up to date. */
bool graph_set_up(graph_engine *self, settle_error *error);

/* graph_labels.c: offers the reader an assignment, unless it leaves `decoded` false. The schedule
 * must sweep, and no table may have a zero. */
bool graph_decode(graph_engine *self, bool *decoded, settle_error *error);

/* graph_sums.c: ln Z and the mean log weight; and the marginals, unless `of_states` is NULL. */
bool graph_add_up(graph_engine *self, marginal_set *out, settle_error *error);

/* graph_momentum.c */
bool graph_advance(engine *base, uint32_t count, settle_error *error);
void graph_heed_check(graph_engine *self, const bp_findings *found);

/* graph_answer.c */
bool graph_evaluate(engine *base, double *score, settle_error *error);
bool graph_answer(engine *base, settle_error *error);

/* graph_transfer.c */
bool graph_plan_routes(graph_engine *self, pool *owner, settle_error *error);
readout *graph_fetch(engine *base, settle_error *error);
void graph_transfer(engine *base, checkpoint *file);
void graph_transfer_pasts(engine *base, checkpoint *file);

#endif
