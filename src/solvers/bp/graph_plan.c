/* The sizes of the general engine's launches and buffers, which follow from its layout. */
#include "solvers/bp/graph_engine.h"

enum { SCRATCH_FLOATS = 1 << 25 }; /* for all work-items together */

/* Those with no first contents are written whole, by graph_setup.c or its kernels. */
static void plan_layout(graph_engine *self) {
    workspace *work = self->base.work;
    const graph_layout *layout = &self->layout;
    const size_t slots = layout->bundle_count * layout->lanes;
    buffer_plan(work, &self->variables, "variables",
                layout->variable_count * sizeof(graph_variable) / 4, layout->variables);
    buffer_plan(work, &self->blocks, "variables", layout->block_count * sizeof(graph_block) / 4,
                layout->blocks);
    buffer_plan(work, &self->hubs, "variables", layout->hub_count, layout->hubs);
    buffer_plan(work, &self->pieces, "variables", layout->piece_count * sizeof(graph_piece) / 4,
                layout->pieces);
    buffer_plan(work, &self->edge_slots, "edges", layout->edge_count, layout->edge_slots);
    buffer_plan(work, &self->first_peer, "edges", layout->binary ? 0 : layout->edge_count + 1,
                layout->first_peer);
    buffer_plan(work, &self->bundles, "bundles", layout->bundle_count * sizeof(graph_bundle) / 4,
                layout->bundles);
    buffer_plan(work, &self->splits, "bundles", layout->split_count * sizeof(graph_split) / 4,
                layout->splits);
    buffer_plan(work, &self->targets, "edges", slots, layout->targets);
    buffer_plan(work, &self->numbers, "edges", slots, layout->numbers);
    buffer_plan_anew(work, &self->edge_values, "edges", layout->edge_count, NULL);
    buffer_plan_anew(work, &self->peers, "edges", layout->peer_count, NULL);
    buffer_plan_anew(work, &self->links, "links", layout->link_count, NULL);
    buffer_plan_anew(work, &self->tables, "tables",
                     layout->own_entries + layout->shared_entries + layout->split_sum_count, NULL);
    buffer_plan_anew(work, &self->unaries, "unaries", layout->state_count, NULL);
}

static void plan_setup(graph_engine *self) {
    workspace *work = self->base.work;
    graph_setup *setup = &self->setup;
    const graph_layout *layout = &self->layout;
    const reduced_graph *reduced = &self->reader.reduced;
    const bool pairwise = reduced_is_pairwise(reduced), fills = layout->own_entries > 0;
    buffer_plan(work, &setup->factor_of, "edges", pairwise ? 0 : reduced->edges,
                reduced->listed.factor_of);
    buffer_plan(work, &setup->first_edge, "factors", pairwise ? 0 : reduced->factors,
                reduced->first_edge);
    buffer_plan(work, &setup->first_log, "factors", fills ? reduced->factors : 0,
                layout->first_log);
    buffer_plan_anew(work, &setup->slot_of, "edges", reduced->edges, NULL);
    buffer_plan_anew(work, &setup->cavity_of, "edges", layout->binary ? 0 : reduced->edges, NULL);
    buffer_plan_anew(work, &setup->logs, "tables", fills ? layout->log_count : 0, NULL);
}

static void plan_state(graph_engine *self) {
    workspace *work = self->base.work;
    const graph_layout *layout = &self->layout;
    const reduced_graph *reduced = &self->reader.reduced;
    const schedule_form form = self->base.settings->schedule->form;
    const size_t slots = layout->bundle_count * layout->lanes, variables = layout->variable_count;
    const size_t regions = form == FORM_RINGS ? variables * sizeof(graph_region) / 4 : 0;
    engine_plan(&self->base, layout->value_count, reduced_values(reduced));
    buffer_plan(work, &self->beliefs, "beliefs", layout->state_count, NULL);
    buffer_plan(work, &self->cavities, "cavities", layout->cavity_count, NULL);
    buffer_plan(work, &self->next_cavities, "cavities",
                layout->fused && form == FORM_FLOOD ? layout->cavity_count : 0, NULL);
    buffer_plan(work, &self->base.spare, "candidates", layout->value_count, NULL);
    buffer_plan(work, &self->proposed, "beliefs", layout->state_count, NULL);
    buffer_plan(work, &self->scratch, "scratch",
                self->scratch_each * self->form.width * self->form.group * self->form.groups, NULL);
    buffer_plan(work, &self->bundle_stamps, "stamps", layout->bundle_count, NULL);
    buffer_plan(work, &self->variable_stamps, "stamps", variables, NULL);
    buffer_plan(work, &self->marks, "stamps", variables, NULL);
    buffer_plan(work, &self->residuals, "residuals", slots, NULL);
    buffer_plan(work, &self->failures, "failures", slots, NULL);
    buffer_plan(work, &self->anchors, "anchors", layout->state_count, NULL);
    buffer_plan(work, &self->histories, "inertia levels", variables * HISTORY_WORDS, NULL);
    buffer_plan_anew(work, &self->piece_sums, "sums", SUM_WORDS * layout->piece_sum_count, NULL);
    buffer_plan_anew(work, &self->variable_sums, "sums", SUM_WORDS * (size_t)self->form.groups,
                     NULL);
    buffer_plan_anew(work, &self->edge_sums, "sums",
                     2 * (size_t)self->form.groups * SUM_WORDS * self->form.width, NULL);
    if (form == FORM_SWEEP) {
        buffer_plan(work, &self->oscillating, "inertia levels", variables, NULL);
        buffer_plan(work, &self->plain_beliefs, "beliefs", layout->state_count, NULL);
        buffer_plan(work, &self->plain_cavities, "cavities", layout->cavity_count, NULL);
        const bool map = self->base.settings->task == TASK_MAP;
        buffer_plan(work, &self->labels, "labels", map ? variables : 0, NULL);
        buffer_plan(work, &self->label_stamps, "stamps", map ? layout->bundle_count : 0, NULL);
    } else if (form != FORM_FLOOD) {
        buffer_plan(work, &self->largest, "residuals", variables, NULL);
        buffer_plan(work, &self->regions, "regions", regions, NULL);
        buffer_plan(work, &self->next_regions, "regions", regions, NULL);
        buffer_plan(work, &self->bins, "histogram", BP_BINS + 1, NULL);
    }
    if (self->base.settings->remembers)
        buffer_plan(work, &self->base.pasts, "messages' pasts", slots * PAST_WORDS, NULL);
}

void graph_plan(graph_engine *self) {
    const graph_layout *layout = &self->layout;
    const reduced_graph *reduced = &self->reader.reduced;
    self->effort = 200 + 8 * layout->products / size_max(layout->bundle_count, 1);
    self->scratch_each =
        layout->binary ? 0 : round_up(reduced->widest_scope + reduced->graph->widest, 4);
    const size_t affordable =
        SCRATCH_FLOATS / size_max(self->scratch_each * self->form.width * self->form.group, 1);
    const size_t useful = divide_up(
        size_max(layout->bundle_count * layout->lanes, layout->variable_count), self->form.group);
    self->form.groups =
        (uint32_t)size_max(size_min(self->form.groups, size_min(affordable, useful)), 1);
    plan_layout(self);
    plan_setup(self);
    plan_state(self);
}
