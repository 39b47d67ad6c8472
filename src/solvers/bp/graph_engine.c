/* The general engine: any factor graph, under any parallel schedule. */
#include "solvers/bp/graph_engine.h"

#include "base/numbers.h"
#include "solvers/bp/graph_builder.h"
#include "solvers/bp/graph_tables.h"

#include <math.h>

/* Some bundles, and the beliefs and cavities that they are to read. */
typedef struct {
    size_t first, count;
    buffer beliefs, cavities;
} bundle_span;

typedef struct {
    size_t first, count;
    bool hubs; /* each gets a work-group */
} variable_span;

static bundle_span bundles_between(const graph_engine *self, const colour_range *first,
                                   const colour_range *end) {
    return (bundle_span){first->first_bundle, end->first_bundle - first->first_bundle,
                         self->beliefs, self->cavities};
}

/* These two leave out the ghosts, which are their owners' to work on. */
static bundle_span all_bundles(const graph_engine *self) {
    return bundles_between(self, self->layout.ranges, layout_range(&self->layout, GHOST, 0));
}

static variable_span all_variables(const graph_engine *self) {
    return (variable_span){.count = layout_range(&self->layout, GHOST, 0)->first_variable};
}

/* For a kernel that starts with BUNDLE_ARGUMENTS. */
static void launch_on_bundles(graph_engine *self, kernel *code, bundle_span span,
                              argument_list own) {
    const size_t groups =
        groups_for(self->form, span.count * self->layout.lanes / self->form.width, self->effort);
    kernel_launch(code, groups,
                  ARGUMENTS(BUF(self->bundles), BUF(self->links), BUF(self->tables),
                            BUF(self->targets), BUF(self->variables), BUF(self->numbers),
                            BUF(span.beliefs), BUF(span.cavities), BUF(self->base.messages),
                            BUF(self->scratch), U32(self->scratch_each), U32(span.first),
                            U32(span.count)),
                  own);
}

static size_t variable_groups(const graph_engine *self, size_t count) {
    return groups_for(self->form, count,
                      20 + 8 * self->layout.value_count / size_max(self->layout.variable_count, 1));
}

/* For a kernel that starts with EDGE_ARGUMENTS. */
static void launch_on_variables(graph_engine *self, kernel *code, variable_span span,
                                argument_list own) {
    kernel_launch(code, span.hubs ? span.count : variable_groups(self, span.count),
                  ARGUMENTS(BUF(self->variables), BUF(self->edge_values), BUF(self->edge_slots),
                            BUF(self->first_peer), BUF(self->peers), BUF(self->targets),
                            U32(span.first), U32(span.count)),
                  own);
}

static void believe_in(graph_engine *self, const colour_range *range, uint32_t mode,
                       buffer messages, buffer beliefs, buffer cavities) {
    const uint32_t bounds[] = {range->first_variable, range->first_hub, range[1].first_variable};
    for (size_t hubs = 0; hubs < 2; hubs++) {
        const uint32_t count = bounds[hubs + 1] - bounds[hubs];
        if (count == 0)
            continue;
        launch_on_variables(self, hubs ? self->believe_hubs : self->believe,
                            (variable_span){bounds[hubs], count, hubs},
                            ARGUMENTS(BUF(self->unaries), BUF(messages), BUF(beliefs),
                                      BUF(cavities), BUF(self->anchors), BUF(self->histories),
                                      BUF(self->bundle_stamps), BUF(self->variable_stamps),
                                      RUNNING(self), U32(mode)));
    }
}

/* The border's cavities travel while the interior's are worked out. */
static void believe(graph_engine *self, uint32_t colour, uint32_t mode, buffer messages,
                    buffer beliefs, buffer cavities) {
    route *way = mode == BELIEVE_ALONE ? NULL : self->cavity_route;
    believe_in(self, layout_range(&self->layout, BORDER, colour), mode, messages, beliefs,
               cavities);
    route_depart(way, &cavities);
    believe_in(self, layout_range(&self->layout, INTERIOR, colour), mode, messages, beliefs,
               cavities);
    route_arrive(way, &cavities);
}

static void believe_everywhere(graph_engine *self, uint32_t mode, buffer messages, buffer beliefs,
                               buffer cavities) {
    for (uint32_t colour = 0; colour < self->layout.colours; colour++)
        believe(self, colour, mode, messages, beliefs, cavities);
}

/* The messages of one colour; or with `candidates`, what they would be. A ghost wakes nobody, so
 * the border is always awake. */
static void update(graph_engine *self, uint32_t colour, bool candidates) {
    for (band where = BORDER; where <= INTERIOR; where++) {
        const colour_range *range = layout_range(&self->layout, where, colour);
        bp_step step = self->base.step;
        step.everywhere |= where == BORDER;
        argument_list own =
            ARGUMENTS(BUF(self->base.device_state), STRUCT(step), BUF(self->bundle_stamps),
                      BUF(self->variable_stamps), BUF(self->base.spare), BUF(self->residuals));
        own.count -= candidates ? 0 : 2;
        if (range[1].first_bundle > range->first_bundle)
            launch_on_bundles(self, self->update, bundles_between(self, range, range + 1), own);
    }
}

/* One colour of a sweep; a flood has only one. */
static void update_colour(engine *base) {
    graph_engine *self = (graph_engine *)base;
    update(self, base->step.pass, false);
    believe(self, base->step.pass,
            base->settings->schedule->form == FORM_SWEEP ? BELIEVE_VISIT : BELIEVE_FLOOD,
            base->messages, self->beliefs, self->cavities);
}

static void raise_levels(engine *base) {
    graph_engine *self = (graph_engine *)base;
    launch_on_variables(self, self->find_oscillating, all_variables(self),
                        ARGUMENTS(RUNNING(self), BUF(self->histories), BUF(self->oscillating)));
    route_travel(self->variable_route, &self->oscillating);
    launch_on_variables(self, self->raise_levels, all_variables(self),
                        ARGUMENTS(RUNNING(self), BUF(self->histories), BUF(self->oscillating)));
}

static void measure(engine *base) {
    graph_engine *self = (graph_engine *)base;
    update(self, 0, true);
    launch_on_variables(self, self->find_largest, all_variables(self),
                        ARGUMENTS(RUNNING(self), BUF(self->variable_stamps), BUF(self->residuals),
                                  BUF(self->largest)));
    route_travel(self->variable_route, &self->largest);
}

static void draw_rings(engine *base) {
    graph_engine *self = (graph_engine *)base;
    const uint32_t variables = self->reader.reduced.variables;
    const double share = base->settings->root_share;
    if (share > 0) {
        launch(self->histogram, variable_groups(self, variables), U32(0), U32(variables),
               RUNNING(self), BUF(self->largest), BUF(self->bins));
        launch(self->threshold, 1, U32(ceil(share * variables)), BUF(self->bins));
    }
    launch_on_variables(
        self, self->seed, all_variables(self),
        ARGUMENTS(RUNNING(self), BUF(self->largest), BUF(self->bins), BUF(self->regions)));
    for (uint32_t round = 0; round < base->settings->depth; round++) {
        launch_on_variables(self, self->grow, all_variables(self),
                            ARGUMENTS(BUF(base->device_state), U32(share > 0), BUF(self->regions),
                                      BUF(self->next_regions)));
        buffer_swap(&self->regions, &self->next_regions);
    }
}

static void commit(engine *base) {
    graph_engine *self = (graph_engine *)base;
    launch_on_variables(self, self->choose, all_variables(self),
                        ARGUMENTS(RUNNING(self), BUF(self->bundle_stamps),
                                  BUF(self->variable_stamps), BUF(self->residuals),
                                  BUF(self->largest), BUF(self->numbers), BUF(self->regions),
                                  BUF(base->spare), BUF(base->messages)));
    believe(self, 0, BELIEVE_CHANGED, base->messages, self->beliefs, self->cavities);
}

static void start(engine *base, bp_start from) {
    graph_engine *self = (graph_engine *)base;
    const reduced_graph *reduced = &self->reader.reduced;
    /* Deep messages cost a float its precision, so the floor goes down only when it must. */
    base->lowest_floor = (float)fmax(reduced->log_floor, LOWEST_FLOOR);
    base->step.log_floor =
        fmaxf((float)(-FLOOR_MARGIN - reduced->widest_range), base->lowest_floor);
    base->step.scale = (float)reduced->scale;
    buffer_zero(base->work, self->bundle_stamps);
    buffer_zero(base->work, self->variable_stamps);
    launch_on_bundles(self, self->start, all_bundles(self),
                      ARGUMENTS(STRUCT(base->step), STRUCT(from), BUF(self->unaries)));
    believe_everywhere(self, BELIEVE_RESET, base->messages, self->beliefs, self->cavities);
}

static bool check(engine *base, bp_findings *found, settle_error *error) {
    graph_engine *self = (graph_engine *)base;
    const bool apart = self->plain_beliefs.handle != NULL; /* a sweep's own carry its inertia */
    const buffer beliefs = apart ? self->plain_beliefs : self->beliefs,
                 cavities = apart ? self->plain_cavities : self->cavities;
    const bp_step step = engine_begin_check(base);
    believe_everywhere(self, BELIEVE_PLAIN, base->messages, beliefs, cavities);
    launch_on_bundles(self, self->check,
                      (bundle_span){0, all_bundles(self).count, beliefs, cavities},
                      ARGUMENTS(STRUCT(step), BUF(base->findings), BUF(base->spare),
                                BUF(self->residuals), BUF(self->failures)));
    believe_everywhere(self, BELIEVE_ALONE, base->spare, self->proposed, cavities);
    launch_on_variables(self, self->compare, all_variables(self),
                        ARGUMENTS(BUF(beliefs), BUF(self->proposed), STRUCT(step),
                                  BUF(base->findings), BUF(self->failures)));
    return engine_end_check(base, found, error);
}

static void build(graph_engine *self) {
    engine *base = &self->base;
    const schedule_form form = base->settings->schedule->form;
    const bool selective = form == FORM_SELECT || form == FORM_RINGS;
    const define defines[] = {{"LANES", self->layout.lanes},
                              {"BINARY", self->layout.binary},
                              {"COMPACT", self->reader.reduced.graph->formed > 0},
                              {"REWEIGHTED", base->settings->reweighted},
                              {"SELECTIVE", selective},
                              {"RINGS", form == FORM_RINGS},
                              {0}};
    program *messages =
        engine_build(base, FOR_ANY_SCHEDULE, self->form, "graph_messages.cl", NULL, defines);
    self->start = program_kernel(messages, "graph_start");
    self->update = program_kernel(messages, selective ? "graph_measure" : "graph_update");
    self->check = program_kernel(messages, "graph_check");

    const shape scalar = {1, self->form.group, self->form.groups};
    program *beliefs =
        engine_build(base, FOR_ONE_JOB, scalar, selective ? "graph_beliefs.cl" : "graph_inertia.cl",
                     NULL, defines);
    self->believe = program_kernel(beliefs, "graph_believe");
    self->believe_hubs = program_kernel(beliefs, "graph_believe_hubs");
    self->compare = program_kernel(beliefs, "graph_compare");
    if (!selective) {
        self->find_oscillating = program_kernel(beliefs, "graph_find_oscillating");
        self->raise_levels = program_kernel(beliefs, "graph_raise_levels");
        return;
    }

    program *selection =
        engine_build(base, FOR_THIS_SCHEDULE, scalar,
                     form == FORM_RINGS ? "graph_regions.cl" : "graph_select.cl", NULL, defines);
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
    const reduced_graph *reduced = &self->reader.reduced;
    if (!readout_observe(&self->reader, feasible, error))
        return false;
    if (!*feasible)
        return true;
    if (!workspace_allocate(base->work, error))
        return false;
    if (!self->start)
        build(self);
    if (self->layout.table_revision != reduced->table_revision) {
        if (!tables_refill(&self->layout, reduced, error))
            return false;
        buffer_write(base->work, self->tables, self->layout.tables,
                     self->layout.entry_count * sizeof(float));
        buffer_write(base->work, self->bundles, self->layout.bundles,
                     self->layout.bundle_count * sizeof(graph_bundle));
    }
    for (const graph_variable *v = self->layout.variables;
         v < self->layout.variables + self->layout.variable_count; v++) {
        const double *unary = reduced->unary + reduced->first_state[v->number],
                     top = unary[largest_of(unary, v->states)];
        for (uint32_t k = 0; k < v->states; k++)
            self->staging[v->first_state + k] = (float)fmax(unary[k] - top, DEAD_STATE);
    }
    buffer_write(base->work, self->unaries, self->staging,
                 self->layout.state_count * sizeof(float));
    return workspace_ok(base->work, error);
}

static bool outgrown(const engine *base) {
    const graph_layout *layout = &((const graph_engine *)base)->layout;
    return base->model->kind == MODEL_GRAPH && layout->has_twins &&
           layout->table_revision != base->model->graph.table_revision;
}

static const engine_class graph_class = {.outgrown = outgrown,
                                         .load = load,
                                         .start = start,
                                         .advance = engine_advance,
                                         .check = check,
                                         .fetch = graph_fetch,
                                         .save = engine_save,
                                         .restore = engine_restore,
                                         .evaluate = graph_evaluate,
                                         .answer = graph_answer,
                                         .transfer = graph_transfer,
                                         .flood = update_colour,
                                         .visit = update_colour,
                                         .raise_levels = raise_levels,
                                         .measure = measure,
                                         .draw_rings = draw_rings,
                                         .commit = commit};

engine *graph_engine_new(const solver_context *context, const bp_settings *settings,
                         settle_error *error) {
    graph_engine *self = pool_array(context->memory, graph_engine, 1);
    if (!pool_ok(context->memory, error))
        return NULL;
    const reduced_graph *reduced = &self->reader.reduced;
    const bool map = settings->task == TASK_MAP;
    engine_init(&self->base, &graph_class, context, settings);
    self->form = device_shape(workspace_device(context->work), FAMILY_GRAPH);
    const uint32_t lanes = shape_lanes(self->form);
    if (!readout_init(&self->reader, context->memory, context->model, map, error) ||
        !graph_part_find(&self->part, context->memory, reduced, context->ranks, error) ||
        !graph_layout_build(&self->layout, context->memory, reduced, &self->part, lanes, settings,
                            error))
        return NULL;

    self->base.ranks = context->ranks;
    self->base.message_count = reduced->edges;
    self->base.colours = self->layout.colours;
    graph_plan(self, context->memory);
    return pool_ok(context->memory, error) && graph_plan_routes(self, context->memory, error) &&
                   workspace_ok(context->work, error)
               ? &self->base
               : NULL;
}
