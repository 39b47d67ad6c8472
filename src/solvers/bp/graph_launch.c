/* Builds the general engine's kernels, and launches them over parts of its layout. */
#include "solvers/bp/graph_engine.h"

#include <math.h>

program *graph_build_file(graph_engine *self, program_role role, const char *file,
                          bool on_bundles) {
    const bp_settings *settings = self->base.settings;
    const define defines[] = {{"LANES", self->layout.lanes},
                              {"BINARY", self->layout.binary},
                              {"RATIOS", self->layout.ratios},
                              {"COMPACT", self->reader.reduced.graph->formed > 0},
                              {"SPLIT", self->layout.split_count > 0},
                              {"REWEIGHTED", settings->reweighted},
                              {"SELECTIVE", is_selective(self)},
                              {"RINGS", settings->schedule->form == FORM_RINGS},
                              {0}};
    const shape form = {on_bundles ? self->form.width : 1, self->form.group, self->form.groups};
    return engine_build(&self->base, role, form, file,
                        self->layout.ratios ? "graph_ratios.cl" : "graph_update.cl", defines);
}

size_t launch_on_bundles(graph_engine *self, kernel *code, bundle_span span, argument_list own) {
    const size_t groups =
        groups_for(self->form, span.count * self->layout.lanes / self->form.width, self->effort);
    kernel_launch(code, groups,
                  ARGUMENTS(BUF(self->bundles), BUF(self->links), BUF(self->tables),
                            BUF(self->targets), BUF(self->variables), BUF(self->numbers),
                            BUF(span.beliefs), BUF(span.cavities), BUF(self->base.messages),
                            BUF(self->scratch), U32(self->scratch_each), U32(span.first),
                            U32(span.count), BUF(self->base.device_state)),
                  own);
    return groups;
}

void launch_on_listed(graph_engine *self, kernel *code, listed_span span, argument_list own) {
    if (span.count > 0)
        kernel_launch(code, span.groups,
                      ARGUMENTS(BUF(self->variables), BUF(self->edge_values), BUF(self->edge_slots),
                                BUF(self->first_peer), BUF(self->peers), BUF(self->targets),
                                U32(span.first), U32(span.count)),
                      own);
}

static void launch_on_blocks(graph_engine *self, const colour_range *range, uint32_t mode,
                             buffer messages, buffer beliefs, buffer cavities) {
    const size_t count = range[1].first_block - range->first_block,
                 rows = count + range->first_hub_bundle - range->first_bundle;
    const bool updates = mode >= BELIEVE_FLOOD && graph_updates_in_blocks(self);
    argument_list updating =
        ARGUMENTS(BUF(self->links), BUF(self->tables), BUF(self->cavities),
                  BUF(self->bundle_stamps), BUF(self->variable_stamps), BUF(self->numbers),
                  U32(range < layout_range(&self->layout, INTERIOR, 0)));
    updating.count -= mode == BELIEVE_FLOOD ? 4 : 0;
    if (count > 0)
        kernel_launch(updates ? self->update_blocks : self->believe_blocks,
                      size_min(count, groups_for(self->form, rows, self->effort)),
                      ARGUMENTS(BUF(self->blocks), U32(range->first_block), U32(count),
                                BUF(self->unaries), BUF(messages), BUF(beliefs), BUF(cavities),
                                BUF(self->anchors), BUF(self->histories), RUNNING(self)),
                      updates ? updating : ARGUMENTS(U32(mode)));
}

/* Cavities get a launch of their own where a variable has too many for one work-item or group: on
 * a GPU if they are more than one number each, and anywhere for hubs that are in pieces. */
void believe_in(graph_engine *self, const colour_range *range, uint32_t mode, buffer messages,
                buffer beliefs, buffer cavities) {
    const bool all_apart = self->form.group > 1 && !self->layout.binary,
               hubs_apart = all_apart || range[1].first_piece > range->first_piece;
    const float faint = self->base.has_momentum
                            ? fmaxf(logf(self->base.settings->tolerance), DEAD_STATE)
                            : DEAD_STATE;
#define BELIEVING(spreads)                                                                         \
    ARGUMENTS(BUF(self->unaries), BUF(messages), BUF(beliefs), BUF(cavities), BUF(self->anchors),  \
              BUF(self->histories), BUF(self->bundle_stamps), BUF(self->variable_stamps),          \
              BUF(self->marks), BUF(self->pieces), BUF(self->piece_sums), RUNNING(self),           \
              U32(mode), U32(spreads), F32(faint))
    if (self->layout.fused)
        launch_on_blocks(self, range, mode, messages, beliefs, cavities);
    else
        launch_on_listed(self, self->believe,
                         variables_between(self, range->first_variable, range->first_hub),
                         BELIEVING(!all_apart));
    launch_on_listed(self, self->add_pieces,
                     a_group_for_each(range->first_piece, range[1].first_piece), BELIEVING(false));
    launch_on_listed(self, self->believe_hubs,
                     a_group_for_each(range->first_hub, range[1].first_variable),
                     BELIEVING(!hubs_apart));
    if (hubs_apart && mode != BELIEVE_ALONE)
        launch_on_listed(self, self->spread,
                         edges_between(self, all_apart ? range->first_edge : range->first_hub_edge,
                                       range[1].first_edge),
                         BELIEVING(true));
#undef BELIEVING
}

/* The border's cavities travel while the interior's are worked out. */
void believe_colour(graph_engine *self, uint32_t colour, uint32_t mode, buffer messages,
                    buffer beliefs, buffer cavities) {
    route *way = mode == BELIEVE_ALONE ? NULL : self->cavity_route;
    believe_in(self, layout_range(&self->layout, BORDER, colour), mode, messages, beliefs,
               cavities);
    route_depart(way, &cavities);
    believe_in(self, layout_range(&self->layout, INTERIOR, colour), mode, messages, beliefs,
               cavities);
    route_arrive(way, &cavities);
}

void believe_everywhere(graph_engine *self, uint32_t mode, buffer messages, buffer beliefs,
                        buffer cavities) {
    for (uint32_t colour = 0; colour < self->layout.colours; colour++)
        believe_colour(self, colour, mode, messages, beliefs, cavities);
}

bundle_span believe_plainly(graph_engine *self) {
    bundle_span all = all_bundles(self);
    if (self->plain_beliefs.handle) { /* a sweep's own carry its inertia */
        all.beliefs = self->plain_beliefs;
        all.cavities = self->plain_cavities;
    }
    believe_everywhere(self, BELIEVE_PLAIN, self->base.messages, all.beliefs, all.cavities);
    return all;
}
