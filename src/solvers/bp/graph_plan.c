/* The sizes of the general engine's launches and buffers, which follow from its layout. */
#include "base/numbers.h"
#include "solvers/bp/graph_engine.h"

enum { SCRATCH_FLOATS = 1 << 25 }; /* for all work-items together */

static void plan_buffers(graph_engine *self) {
    workspace *work = self->base.work;
    const graph_layout *layout = &self->layout;
    const reduced_graph *reduced = &self->reader.reduced;
    const schedule_form form = self->base.settings->schedule->form;
    const size_t slots = layout->bundle_count * layout->lanes, variables = layout->variable_count;
    const size_t regions = form == FORM_RINGS ? variables * sizeof(graph_region) / 4 : 0;
    engine_plan(&self->base, layout->value_count, reduced->first_value[reduced->edges]);
    buffer_plan(work, &self->variables, "variables", variables * sizeof(graph_variable) / 4,
                layout->variables);
    buffer_plan(work, &self->edge_values, "edges", layout->edge_count, layout->edge_values);
    buffer_plan(work, &self->edge_slots, "edges", layout->edge_count, layout->edge_slots);
    buffer_plan(work, &self->first_peer, "edges", layout->binary ? 0 : layout->edge_count + 1,
                layout->first_peer);
    buffer_plan(work, &self->peers, "edges", layout->peer_count, layout->peers);
    buffer_plan(work, &self->bundles, "bundles", layout->bundle_count * sizeof(graph_bundle) / 4,
                layout->bundles);
    buffer_plan(work, &self->links, "links", layout->link_count, layout->links);
    buffer_plan(work, &self->targets, "edges", slots, layout->targets);
    buffer_plan(work, &self->numbers, "edges", slots, layout->numbers);
    buffer_plan(work, &self->tables, "tables", layout->entry_count, layout->tables);
    buffer_plan(work, &self->unaries, "unaries", layout->state_count, NULL);
    buffer_plan(work, &self->beliefs, "beliefs", layout->state_count, NULL);
    buffer_plan(work, &self->cavities, "cavities", layout->cavity_count, NULL);
    buffer_plan(work, &self->base.spare, "candidates", layout->value_count, NULL);
    buffer_plan(work, &self->proposed, "beliefs", layout->state_count, NULL);
    buffer_plan(work, &self->scratch, "scratch",
                self->scratch_each * self->form.width * self->form.group * self->form.groups, NULL);
    buffer_plan(work, &self->bundle_stamps, "stamps", layout->bundle_count, NULL);
    buffer_plan(work, &self->variable_stamps, "stamps", variables, NULL);
    buffer_plan(work, &self->residuals, "residuals", slots, NULL);
    buffer_plan(work, &self->failures, "failures", slots, NULL);
    buffer_plan(work, &self->anchors, "anchors", layout->state_count, NULL);
    buffer_plan(work, &self->histories, "inertia levels", variables * HISTORY_PLANES, NULL);
    if (form == FORM_SWEEP) {
        buffer_plan(work, &self->oscillating, "inertia levels", variables, NULL);
        buffer_plan(work, &self->plain_beliefs, "beliefs", layout->state_count, NULL);
        buffer_plan(work, &self->plain_cavities, "cavities", layout->cavity_count, NULL);
    } else if (form != FORM_FLOOD) {
        buffer_plan(work, &self->largest, "residuals", variables, NULL);
        buffer_plan(work, &self->regions, "regions", regions, NULL);
        buffer_plan(work, &self->next_regions, "regions", regions, NULL);
        buffer_plan(work, &self->bins, "histogram", BP_BINS + 1, NULL);
    }
}

void graph_plan(graph_engine *self, pool *owner) {
    const graph_layout *layout = &self->layout;
    const reduced_graph *reduced = &self->reader.reduced;
    const uint32_t lanes = layout->lanes;
    size_t entries = 0;
    for (const graph_bundle *each = layout->bundles; each < layout->bundles + layout->bundle_count;
         each++)
        entries +=
            (size_t)size_max(each->outer, 1) * each->states *
            (each->flags & (BUNDLE_ROWS | BUNDLE_POTTS) ? 1 : layout->links[each->first_link]);
    self->effort = 200 + 8 * entries / size_max(layout->bundle_count, 1);
    self->scratch_each =
        layout->binary ? 0 : round_up(reduced->widest_scope + reduced->graph->widest, 4);
    const size_t affordable =
        SCRATCH_FLOATS / size_max(self->scratch_each * self->form.width * self->form.group, 1);
    const size_t useful =
        divide_up(size_max(layout->bundle_count * lanes, layout->variable_count), self->form.group);
    self->form.groups =
        (uint32_t)size_max(size_min(self->form.groups, size_min(affordable, useful)), 1);
    self->staging =
        pool_array(owner, float, size_max(layout->bundle_count * lanes, layout->state_count));
    plan_buffers(self);
}
