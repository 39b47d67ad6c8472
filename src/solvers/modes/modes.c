#include "solvers/modes/modes.h"

#include "base/numbers.h"
#include "base/random.h"
#include "solve/answer.h"
#include "solve/effort.h"
#include "solvers/modes/basins.h"
#include "views/reduction.h"

#include <math.h>

static const double FIRST_ROUND = 0.2; /* of the budget */
static const double NOTABLE = 0.01;    /* a basin's share of the weight */
static const double FEW_CHAINS = 5;    /* that carry it */

typedef struct {
    const solver_context *context;
    reduced_graph reduced;
    chain_set chains;
    pool memory; /* of the modes, which follow the evidence */
    mode_list found;
    mode_findings findings;
} modes;

/* The basins' marginals, each by its weight. */
typedef struct {
    double weights[MOST_MODES];
    marginal_set set;
    double *errors; /* by variable */
    double error;   /* their mean */
} mixture;

/* What a mode's own ln Z leaves out of its basin's. */
static double shortfall(const weighing *run, size_t index) {
    return run->basins[index].log_z - run->found->modes[index].log_z;
}

/* Modes that are images of each other, as a magnet's are, fall short alike. So where two look alike
 * and their shortfalls differ by no more than noise, the mean is better than either. */
static double pooled_log_z(const weighing *run, size_t index) {
    const mode *all = run->found->modes;
    const basin *basins = run->basins;
    double sum = 0, total = 0;
    for (size_t m = 0; m < run->found->count; m++) {
        const double noise = hypot(basins[m].log_z_error, basins[index].log_z_error);
        if (fabs(all[m].entropy - all[index].entropy) <= 0.01 * (all[index].entropy + 1) &&
            fabs(shortfall(run, m) - shortfall(run, index)) <= 3 * noise) {
            sum += basins[m].chains * shortfall(run, m);
            total += basins[m].chains;
        }
    }
    return total > 0 ? all[index].log_z + sum / total : basins[index].log_z;
}

/* Returns the deviation of the chance of a state, from the noise in weights and in marginals. */
static double mix_state(const weighing *run, mixture *out, uint32_t state) {
    double mean = 0, variance = 0;
    for (size_t m = 0; m < run->found->count; m++)
        mean += out->weights[m] * run->basins[m].marginals[state];
    for (size_t m = 0; m < run->found->count; m++) {
        const basin *own = &run->basins[m];
        const double shift = own->log_z_error * (own->marginals[state] - mean);
        variance += out->weights[m] * out->weights[m] *
                    (shift * shift + own->variances[state] / own->effective);
    }
    out->set.of_states[state] = mean;
    return sqrt(variance);
}

/* The mean size of a normal error is 0.8 of its deviation. */
static void mix(const weighing *run, mixture *out) {
    const reduced_graph *reduced = run->found->reduced;
    for (size_t m = 0; m < run->found->count; m++)
        out->weights[m] = pooled_log_z(run, m);
    out->set.log_z = exponentiate(out->weights, run->found->count);
    out->set.log_weight = out->error = 0;
    for (size_t m = 0; m < run->found->count; m++)
        out->set.log_weight += out->weights[m] * run->basins[m].log_weight;
    for (size_t i = 0; i < run->entries; i++) {
        out->set.of_entries[i] = 0;
        for (size_t m = 0; m < run->found->count; m++)
            out->set.of_entries[i] += out->weights[m] * run->basins[m].of_entries[i];
    }
    for (uint32_t v = 0; v < reduced->variables; v++) {
        double deviations = 0;
        for (uint32_t state = reduced->first_state[v]; state < reduced->first_state[v + 1]; state++)
            deviations += mix_state(run, out, state);
        out->errors[v] = fmin(0.8 * deviations / 2, 1);
        out->error += out->errors[v] / reduced->variables;
    }
}

static void warn_of_doubts(modes *self, const weighing *run, const mixture *mixed,
                           settle_result *result) {
    mode_findings *findings = &self->findings;
    bool is_thin = false;
    findings->is_rugged = self->found.overflows;
    findings->log_z_error = 0;
    for (size_t m = 0; m < self->found.count; m++) {
        const basin *own = &run->basins[m];
        findings->log_z_error = hypot(findings->log_z_error, mixed->weights[m] * own->log_z_error);
        findings->is_rugged |= mixed->weights[m] > NOTABLE && self->found.modes[m].by_chance;
        findings->is_rugged |= self->reduced.has_zeros && isinf(own->log_z); /* a dead end */
        is_thin |= mixed->weights[m] > NOTABLE && own->effective < FEW_CHAINS;
    }
    if (findings->is_rugged)
        answer_doubt(result, "the model seems to have more modes than were found");
    else if (is_thin)
        answer_doubt(result, "a mode's weight rests on very few chains");
}

static bool answer(modes *self, const weighing *run, const mixture *mixed, settle_result *result,
                   settle_error *error) {
    const reduced_graph *reduced = &self->reduced;
    if (!answer_errors(reduced, mixed->errors, result, error))
        return false;
    warn_of_doubts(self, run, mixed, result);
    result->status = run->watch->halted ? run->watch->cause : SETTLE_CONVERGED;
    result_set(result, FIELD_MODES, (double)self->found.count);
    result->answer = ANSWER_APPROXIMATE;
    if (run->sample_count > 0)
        result_copy_array(result, &(settle_array){ARRAY_SAMPLES,
                                                  SETTLE_INT32,
                                                  2,
                                                  {run->sample_count, reduced->variables},
                                                  run->samples});
    return answer_marginals(reduced, &mixed->set, result, error);
}

/* It has no answer until every basin has been weighed; nor any samples from half of a round. */
static bool solve(void *state, monitor *watch, bool warm, settle_error *error) {
    (void)warm;
    modes *self = state;
    const settle_options *options = self->context->options;
    const double budget = effort_budget(self->context);
    const bool draws = option_task(options) == TASK_SAMPLE;
    weighing run = {
        &self->found,
        &self->chains,
        watch,
        (uint64_t)option_number(options, "seed"),
        .sample_count = draws ? option_count(options, "samples") : 0,
        .entries = watch->result->wanted & WANT_FACTOR_MARGINALS ? entry_count(&self->reduced) : 0};
    mixture mixed = {.errors = pool_array(&run.memory, double, self->reduced.variables)};
    watch->result->status = SETTLE_NONE_FOUND;
    result_set(watch->result, FIELD_ITERATIONS, 0);
    bool ok = marginal_set_init(&mixed.set, &run.memory, &self->reduced, watch->result, error) &&
              weighing_start(&run, error) && weighing_round(&run, FIRST_ROUND * budget, error);
    if (ok && !watch->halted && isfinite(weighing_log_z(&run))) {
        mix(&run, &mixed);
        if (draws || mixed.error > option_number(options, "tolerance"))
            ok = weighing_round(&run, (1 - FIRST_ROUND) * budget, error);
        if (ok && isfinite(weighing_log_z(&run)) && !(draws && watch->halted)) {
            mix(&run, &mixed);
            ok = answer(self, &run, &mixed, watch->result, error);
        }
    }
    pool_free(&run.memory);
    return ok;
}

static bool is_glassy(const mode_list *found) {
    const mode *heaviest = found->modes;
    size_t lucky = 0;
    for (const mode *each = found->modes; each < found->modes + found->count; each++) {
        heaviest = each->log_z > heaviest->log_z ? each : heaviest;
        lucky += each->by_chance;
    }
    return heaviest->by_chance && lucky > RANDOM_STARTS && !found->has_blocks;
}

bool modes_search(instance *solver, const settle_result *const *hints, size_t hint_count,
                  monitor *watch, settle_error *error) {
    modes *self = solver->state;
    bool feasible = false;
    pool_free(&self->memory);
    if (!reduction_observe(&self->reduced, &feasible, error))
        return false;
    self->found = (mode_list){&self->reduced,
                              &self->memory,
                              chain_penalty(&self->reduced),
                              effort_budget(self->context),
                              seed_bits(option_number(self->context->options, "seed")),
                              .floor = -INFINITY};
    const bool ok = !feasible || self->reduced.graph->widest > MOST_CHAIN_STATES ||
                    modes_find(&self->found, hints, hint_count, watch, error);
    self->findings = (mode_findings){self->found.count, self->found.floor, is_glassy(&self->found),
                                     .log_z_error = INFINITY};
    return ok;
}

mode_findings modes_findings(const instance *solver) {
    return ((const modes *)solver->state)->findings;
}

static void *plan(const solver_context *context, settle_error *error) {
    modes *self = pool_array(context->memory, modes, 1);
    if (!pool_ok(context->memory, error))
        return NULL;
    self->context = context;
    self->chains.work = context->work;
    pool_adopt(context->memory, &self->memory);
    return reduction_start(&self->reduced, context->memory, context->model, false, error) ? self
                                                                                          : NULL;
}

const solver_class modes_solver = {
    .name = "modes",
    .keys = (const key *const[]){solver_keys, task_keys, effort_keys, sample_keys, NULL},
    .defaults = "tolerance=5e-4",
    .extras = WANT_FACTOR_MARGINALS,
    .accuracy = ESTIMATED,
    .needs_device = always_on_device,
    .plan = plan,
    .solve = solve,
};
