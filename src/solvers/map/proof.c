#include "solvers/map/proof.h"

#include "solve/effort.h"
#include "solvers/map/moves.h"
#include "views/reduction.h"

static const double SHARE = 0.25; /* of the budget, for one contraction */

static double log2_of_choices(const reduced_graph *reduced) {
    double sum = 0;
    for (uint32_t v = 0; v < reduced->variables; v++) {
        double live = 0;
        for (uint32_t state = reduced->first_state[v]; state < reduced->first_state[v + 1]; state++)
            live += !isinf(reduced->unary[state]);
        sum += log2(live);
    }
    return sum;
}

static bool contract_the_rest(contractor *engine, map_search *search, settle_error *error) {
    bool found = false;
    const bool ok = contractor_best(engine, search->trial, &found, search->watch, error);
    if (found) {
        search_offer(search, "exact");
        search_prove(search, search->score, "exact");
    }
    return ok;
}

bool prover_try(prover *self, map_search *search, const graph_dual *dual, settle_error *error) {
    const solver_context *context = search->context;
    reduced_graph *reduced = &search->reduced;
    contractor *engine = &self->engine;
    if (isinf(search->score) || !search_go_on(search, INFINITY))
        return true;
    if (isinf(self->last_choices))
        self->last_choices = log2_of_choices(reduced);
    if (graph_dual_rule_out(dual, search) == 0)
        return true;
    if (!reduction_narrow(reduced, &(bool){true}, error))
        return false;
    const double choices = log2_of_choices(reduced);
    if (choices > 0.9 * self->last_choices)
        return true;
    self->last_choices = choices;
    engine->most_cost = SHARE * search->budget;
    engine->most_bytes = option_number(context->options, "max_gigabytes") * 0x1p30;
    engine->most_entries = widest_tensor(context->options);
    engine->seed = search->seed;
    engine->owner = context->owner;
    if (!cut_if_exact(search, error) ||
        (!search_is_proved(search) &&
         !contractor_prepare(engine, reduced, (exact_task){.task = TASK_MAP}, false, search->watch,
                             error)))
        return false;
    if (!search_is_proved(search) && contractor_fits(engine) &&
        !contract_the_rest(engine, search, error))
        return false;
    search_step(search, 1, engine->most_cost / 8, INFINITY);
    return true;
}
