/* Tables too long for one of a GPU's work-items, whose sums graph_split.cl shares out. */
#include "solvers/bp/graph_engine.h"
#include "solvers/bp/graph_tables.h"

/* A bundle is the cheaper way through a table, so long as there are bundles for the whole device.
 * An edited update must see every entry. */
size_t graph_longest_table(const graph_engine *self) {
    if (self->form.group == 1 || self->base.settings->by_rule ||
        workspace_insists_on(self->base.work, "bp/graph_update.cl", NULL))
        return SIZE_MAX;
    return self->reader.reduced.edges < self->form.groups ? LARGE_TABLE : 2 * LONGEST_CHAIN;
}

/* Of the first split bundle from this one on. */
static uint32_t first_sum_from(const graph_layout *layout, size_t bundle) {
    for (size_t i = 0; i < layout->split_count; i++)
        if (layout->splits[i].bundle >= bundle)
            return layout->splits[i].first_sum;
    return (uint32_t)layout->split_sum_count;
}

/* Its groups have no limit: with one sum for each work-item, a long launch can be cut short. */
static void build(graph_engine *self) {
    program *built = engine_build(
        &self->base, FOR_ONE_JOB, (shape){1, self->form.group, UINT32_MAX}, "graph_split.cl", NULL,
        (const define[]){{"LANES", self->layout.lanes}, {"BINARY", false}, {"RATIOS", false}, {0}});
    self->sum_pieces = program_kernel(built, "graph_sum_pieces");
}

void sum_split_tables(graph_engine *self, bundle_span span, bool even_if_halted) {
    const graph_layout *layout = &self->layout;
    const uint32_t first = first_sum_from(layout, span.first),
                   count = first_sum_from(layout, span.first + span.count) - first;
    if (count == 0)
        return;
    if (!self->sum_pieces)
        build(self);
    launch(self->sum_pieces, divide_up(count, self->form.group), BUF(self->bundles),
           BUF(self->links), BUF(self->tables), BUF(span.cavities), BUF(self->splits),
           U32(layout->split_count), U32(layout->own_entries + layout->shared_entries), U32(first),
           U32(count), RUNNING(self), U32(even_if_halted));
}
