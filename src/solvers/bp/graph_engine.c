/* The general engine: any factor graph, under any parallel schedule. */
#include "solvers/bp/graph_engine.h"

#include "solvers/bp/graph_builder.h"
#include "solvers/bp/graph_tables.h"

#include <math.h>

/* For a kernel with HUB_ARGUMENTS, which on a GPU also gives each hub a group. */
static listed_span with_hubs(const graph_engine *self) {
    listed_span all = all_variables(self);
    all.groups = size_max(all.groups, self->form.group > 1 ? self->layout.hub_count : 0);
    return all;
}
#define HUBS(self) BUF((self)->hubs), U32((self)->layout.hub_count)

/* The messages of one colour; or with `candidates`, what they would be. A ghost wakes nobody, so
 * the border is always awake. A fused layout leaves only the hubs' to this. */
static void update(graph_engine *self, uint32_t colour, bool candidates) {
    for (band where = BORDER; where <= INTERIOR; where++) {
        const colour_range *range = layout_range(&self->layout, where, colour);
        bp_step step = self->base.step;
        step.everywhere |= where == BORDER;
        argument_list own =
            ARGUMENTS(STRUCT(step), BUF(self->bundle_stamps), BUF(self->variable_stamps),
                      BUF(self->base.spare), BUF(self->residuals));
        own.count -= candidates ? 0 : 2;
        bundle_span bundles = bundles_between(self, range, range + 1);
        if (graph_updates_in_blocks(self)) {
            bundles.first = range->first_hub_bundle;
            bundles.count = range[1].first_bundle - bundles.first;
        }
        sum_split_tables(self, bundles, false);
        if (bundles.count > 0)
            launch_on_bundles(self, self->update, bundles, own);
    }
}

/* A halt may leave the two arrays of cavities swapped, but the check after it writes them anew. */
static void flood(engine *base) {
    graph_engine *self = (graph_engine *)base;
    update(self, 0, false);
    believe_colour(self, 0, BELIEVE_FLOOD, base->messages, self->beliefs,
                   self->layout.fused ? self->next_cavities : self->cavities);
    if (self->layout.fused)
        buffer_swap(&self->cavities, &self->next_cavities);
}

static void visit(engine *base) {
    graph_engine *self = (graph_engine *)base;
    update(self, base->step.pass, false);
    believe_colour(self, base->step.pass, BELIEVE_VISIT, base->messages, self->beliefs,
                   self->cavities);
}

static void raise_levels(engine *base) {
    graph_engine *self = (graph_engine *)base;
    const argument_list window =
        ARGUMENTS(RUNNING(self), BUF(self->histories), BUF(self->oscillating), BUF(self->marks));
    launch_on_listed(self, self->find_oscillating, all_variables(self), window);
    if (self->speed.windows > 1) /* a leap may be to blame, and the next window will have none */
        return;
    route_travel(self->variable_route, &self->oscillating);
    launch_on_listed(self, self->mark_neighbours,
                     edges_between(self, 0, layout_range(&self->layout, GHOST, 0)->first_edge),
                     window);
    launch_on_listed(self, self->raise_levels, all_variables(self), window);
}

static void measure(engine *base) {
    graph_engine *self = (graph_engine *)base;
    update(self, 0, true);
    launch_on_listed(self, self->find_largest, with_hubs(self),
                     ARGUMENTS(HUBS(self), RUNNING(self), BUF(self->variable_stamps),
                               BUF(self->residuals), BUF(self->largest)));
    route_travel(self->variable_route, &self->largest);
}

static void draw_rings(engine *base) {
    graph_engine *self = (graph_engine *)base;
    const listed_span all = all_variables(self);
    const double share = base->settings->root_share;
    if (share > 0) {
        launch(self->histogram, all.groups, U32(0), U32(all.count), RUNNING(self),
               BUF(self->largest), BUF(self->bins));
        launch(self->threshold, 1, U32(ceil(share * (double)all.count)), BUF(self->bins));
    }
    launch_on_listed(
        self, self->seed, all,
        ARGUMENTS(RUNNING(self), BUF(self->largest), BUF(self->bins), BUF(self->regions)));
    for (uint32_t round = 0; round < base->settings->depth; round++) {
        launch_on_listed(self, self->grow, with_hubs(self),
                         ARGUMENTS(HUBS(self), BUF(base->device_state), U32(share > 0),
                                   BUF(self->regions), BUF(self->next_regions)));
        buffer_swap(&self->regions, &self->next_regions);
    }
}

static void commit(engine *base) {
    graph_engine *self = (graph_engine *)base;
    launch_on_listed(self, self->choose, with_hubs(self),
                     ARGUMENTS(HUBS(self), RUNNING(self), BUF(self->bundle_stamps),
                               BUF(self->residuals), BUF(self->largest), BUF(self->numbers),
                               BUF(self->regions), BUF(base->spare), BUF(base->messages),
                               BUF(base->pasts), BUF(self->variable_stamps)));
    believe_colour(self, 0, BELIEVE_CHANGED, base->messages, self->beliefs, self->cavities);
}

static void start(engine *base, bp_start from) {
    graph_engine *self = (graph_engine *)base;
    const reduced_graph *reduced = &self->reader.reduced;
    /* Deep messages cost a float its precision, so the floor goes down only when it must. */
    base->lowest_floor = (float)fmax(reduced->log_floor, LOWEST_FLOOR);
    base->step.log_floor =
        fmaxf((float)(-FLOOR_MARGIN - reduced->widest_range), base->lowest_floor);
    base->step.scale = (float)reduced->scale;
    self->speed = (momentum){0};
    base->leap = 0;
    buffer_zero(base->work, self->bundle_stamps);
    buffer_zero(base->work, self->variable_stamps);
    launch_on_bundles(self, self->start, all_bundles(self),
                      ARGUMENTS(STRUCT(base->step), STRUCT(from), BUF(self->unaries)));
    believe_everywhere(self, BELIEVE_RESET, base->messages, self->beliefs, self->cavities);
}

static bool check(engine *base, bp_findings *found, settle_error *error) {
    graph_engine *self = (graph_engine *)base;
    const bp_step step = engine_begin_check(base);
    const bundle_span plain = believe_plainly(self);
    sum_split_tables(self, plain, true);
    launch_on_bundles(self, self->check, plain,
                      ARGUMENTS(STRUCT(step), BUF(base->findings), BUF(base->spare),
                                BUF(self->residuals), BUF(self->failures)));
    believe_everywhere(self, BELIEVE_ALONE, base->spare, self->proposed, plain.cavities);
    launch_on_listed(self, self->compare, all_variables(self),
                     ARGUMENTS(BUF(plain.beliefs), BUF(self->proposed), STRUCT(step),
                               BUF(base->findings), BUF(self->failures)));
    if (!engine_end_check(base, found, error))
        return false;
    graph_heed_check(self, found);
    return true;
}

static void build(graph_engine *self) {
    const schedule_form form = self->base.settings->schedule->form;
    const bool selective = is_selective(self);
    program *messages = graph_build_file(
        self, FOR_ANY_SCHEDULE, self->layout.fused ? "graph_blocks.cl" : "graph_messages.cl", true);
    self->start = program_kernel(messages, "graph_start");
    self->update = program_kernel(messages, selective ? "graph_measure" : "graph_update");
    self->check = program_kernel(messages, "graph_check");
    if (!selective && !self->layout.ratios)
        self->extrapolate = program_kernel(messages, "graph_extrapolate");
    if (self->layout.fused) {
        self->believe_blocks = program_kernel(messages, "graph_believe_blocks");
        self->update_blocks = program_kernel(messages, form == FORM_FLOOD ? "graph_flood_blocks"
                                                                          : "graph_visit_blocks");
    }

    program *beliefs = graph_build_file(self, FOR_ONE_JOB,
                                        selective ? "graph_beliefs.cl" : "graph_inertia.cl", false);
    self->believe = program_kernel(beliefs, "graph_believe");
    self->believe_hubs = program_kernel(beliefs, "graph_believe_hubs");
    self->add_pieces = program_kernel(beliefs, "graph_add_pieces");
    self->spread = program_kernel(beliefs, "graph_spread");
    self->compare = program_kernel(beliefs, "graph_compare");
    if (!selective) {
        self->find_oscillating = program_kernel(beliefs, "graph_find_oscillating");
        self->mark_neighbours = program_kernel(beliefs, "graph_mark_neighbours");
        self->raise_levels = program_kernel(beliefs, "graph_raise_levels");
        return;
    }

    program *selection =
        graph_build_file(self, FOR_THIS_SCHEDULE,
                         form == FORM_RINGS ? "graph_regions.cl" : "graph_select.cl", false);
    self->find_largest = program_kernel(selection, "graph_largest");
    self->choose = program_kernel(selection, "graph_choose");
    if (form == FORM_RINGS) {
        self->histogram = program_kernel(selection, "graph_histogram");
        self->threshold = program_kernel(selection, "graph_threshold");
        self->seed = program_kernel(selection, "graph_seed");
        self->grow = program_kernel(selection, "graph_grow");
    }
}

static bool load(engine *base, bool *feasible, settle_error *error) {
    graph_engine *self = (graph_engine *)base;
    if (!readout_observe(&self->reader, feasible, error))
        return false;
    if (!*feasible)
        return true;
    base->has_momentum = bp_follows_drift(base->settings) && self->reader.reduced.has_zeros;
    if (base->has_momentum && !self->earlier.handle)
        buffer_plan(base->work, &self->earlier, "messages", self->layout.value_count, NULL);
    if (!workspace_allocate(base->work, error))
        return false;
    if (!self->start)
        build(self);
    return graph_set_up(self, error);
}

static bool outgrown(const engine *base) {
    const graph_engine *self = (const graph_engine *)base;
    const graph_layout *layout = &self->layout;
    return base->model->kind == MODEL_GRAPH &&
           layout->tables.revision != base->model->graph.table_revision &&
           (layout->tables.has_twins ||
            (layout->ratios && !tables_suit_ratios(&self->reader.reduced)));
}

static const engine_class graph_class = {.outgrown = outgrown,
                                         .load = load,
                                         .start = start,
                                         .advance = graph_advance,
                                         .check = check,
                                         .fetch = graph_fetch,
                                         .save = engine_save,
                                         .restore = engine_restore,
                                         .evaluate = graph_evaluate,
                                         .answer = graph_answer,
                                         .transfer = graph_transfer,
                                         .transfer_pasts = graph_transfer_pasts,
                                         .flood = flood,
                                         .visit = visit,
                                         .raise_levels = raise_levels,
                                         .measure = measure,
                                         .draw_rings = draw_rings,
                                         .commit = commit};

/* A schedule that chooses works a variable at a time, where a log and an exp cost more than ratios
 * would save. */
static layout_limits limits_of(const graph_engine *self) {
    const workspace *work = self->base.work;
    return (layout_limits){
        graph_longest_table(self),
        .ratios = !is_selective(self) &&
                  !workspace_insists_on(work, "bp/graph_update.cl", "bp/graph_ratios.cl"),
        .fused = !workspace_insists_on(work, "bp/graph_messages.cl", "bp/graph_blocks.cl") &&
                 !workspace_insists_on(work, "bp/graph_beliefs.cl", "bp/graph_blocks.cl")};
}

engine *graph_engine_new(const solver_context *context, const bp_settings *settings,
                         settle_error *error) {
    graph_engine *self = pool_array(context->memory, graph_engine, 1);
    if (!pool_ok(context->memory, error))
        return NULL;
    const reduced_graph *reduced = &self->reader.reduced;
    const bool map = settings->task == TASK_MAP;
    engine_init(&self->base, &graph_class, context, settings);
    self->form = device_shape(workspace_device(context->work), FAMILY_GRAPH);
    self->memory = context->memory;
    if (!readout_init(&self->reader, context->memory, context->model, map, error) ||
        !graph_part_find(&self->part, context->memory, reduced, context->ranks, error) ||
        !graph_layout_build(&self->layout, context->memory, reduced, &self->part, self->form,
                            limits_of(self), settings, error))
        return NULL;

    self->reader.is_unpolished = settings->by_rule;
    self->base.ranks = context->ranks;
    self->base.message_count = reduced->edges;
    self->base.colours = self->layout.colours;
    graph_plan(self);
    return graph_plan_routes(self, context->memory, error) && workspace_ok(context->work, error)
               ? &self->base
               : NULL;
}
