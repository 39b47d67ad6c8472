#include "solvers/modes/basins.h"

#include "base/numbers.h"
#include "base/random.h"
#include "solve/answer.h"
#include "views/factor.h"

#include <math.h>

enum {
    SWEEPS = 2, /* in a step; its energies cost about one more */
    FEWEST_STEPS = 4,
    FIRST_STEPS = 12, /* at most */
    FEWEST_CHAINS = 16,
    MOST_CHAINS = 256, /* in a batch */
};

/* In logs, the most by which a state may fall short of its variable's likeliest: at the start of
 * the chains, and in sharing assignments out. Modes are surer of themselves than the model is. */
static const double START_DEPTH = 8, SIGNATURE_DEPTH = 3;
static const double GOOD_VARIANCE = 0.7; /* of log weights; more steps then gain less than chains */
static const double NEGLIGIBLE = 12;     /* in logs */
static const double LAUNCHING = 0x1p20;  /* the cost of queuing a step */

/* The chains of one basin, in one round. Sums are of weights over exp(top). */
typedef struct {
    weighing *all;
    size_t index, steps, batches;
    pool memory;
    chain_model model;

    double *logs, *shares, *energies; /* by chain of a batch */
    float *readings, *sums;
    int32_t *assignments;

    double top, total, squares, energy;
    double chains, log_sum, log_squares, share_sum;
    double *weighted, *plain, *plain_squares; /* by state; plain sums go by shares alone */
    double *of_entries;
} basin_run;

static size_t measuring_steps(size_t steps) {
    return steps / 4;
}

static double beta_at(const basin_run *self, size_t step) {
    return (double)step / (double)self->steps;
}

/* Leaves the chains at beta 1 with their log weights, unless it is halted. */
static bool anneal(basin_run *self, settle_error *error) {
    chain_set *chains = self->all->chains;
    const chain_model *model = &self->model;
    const size_t between_looks = (size_t)fmin(MOST_ROUNDS, ceil(0x1p29 / model->sweep_cost));
    for (size_t i = 0; i < chains->count; i++)
        self->logs[i] = model->log_z_unaries + model->energy_offset;
    for (size_t step = 0; step < self->steps && monitor_work_on(self->all->watch);) {
        const size_t count = size_min(self->steps - step, between_looks);
        for (size_t i = step; i < step + count; i++)
            chains_round(chains, SWEEPS, beta_at(self, i), false);
        if (!chains_read_energies(chains, self->readings, error))
            return false;
        for (const float *energy = self->readings; energy < self->readings + count * chains->count;
             step++)
            for (size_t i = 0; i < chains->count; i++)
                self->logs[i] += (beta_at(self, step + 1) - beta_at(self, step)) * *energy++;
    }
    return true;
}

static double share_of(const basin_run *self, const int32_t *assignment) {
    const mode_list *found = self->all->found;
    const reduced_graph *reduced = found->reduced;
    double logs[MOST_MODES] = {0};
    if (reduced->has_zeros && isinf(assignment_score(reduced, assignment)))
        return 0;
    for (uint32_t v = 0; v < reduced->variables; v++) {
        const float *signature = self->all->signatures +
                                 (reduced->first_state[v] + (size_t)assignment[v]) * found->count;
        for (size_t m = 0; m < found->count; m++)
            logs[m] += signature[m];
    }
    exponentiate(logs, found->count);
    return logs[self->index];
}

/* The chains go on at beta 1, where each keeps its weight. */
static bool measure(basin_run *self, settle_error *error) {
    chain_set *chains = self->all->chains;
    const size_t steps = size_min(measuring_steps(self->steps), MOST_ROUNDS);
    for (size_t step = 0; step < steps; step++)
        chains_round(chains, SWEEPS, 1, true);
    memset(self->sums, 0, chains->sums.bytes);
    if (!chains_read_energies(chains, self->readings, error) ||
        !chains_take_sums(chains, self->sums, error))
        return false;
    memset(self->energies, 0, chains->count * sizeof *self->energies);
    for (size_t i = 0; i < steps * chains->count; i++)
        self->energies[i % chains->count] += self->readings[i] / (double)steps;
    for (size_t i = 0; i < self->model.sum_count * chains->count; i++)
        self->sums[i] /= (float)(SWEEPS * steps);
    return true;
}

/* Turns `logs` into weights over exp(top), with the shares. */
static void take_weights(basin_run *self) {
    const reduced_graph *reduced = self->model.reduced;
    const size_t chains = self->all->chains->count;
    for (size_t i = 0; i < chains; i++) {
        const double offset = self->logs[i] - self->all->found->modes[self->index].log_z;
        self->log_sum += self->shares[i] * offset;
        self->log_squares += self->shares[i] * offset * offset;
        self->share_sum += self->shares[i];
        self->logs[i] += log(self->shares[i]);
    }
    const double top = fmax(self->top, self->logs[largest_of(self->logs, chains)]),
                 shrink = top > self->top ? exp(self->top - top) : 1;
    self->top = top;
    self->chains += (double)chains;
    self->total *= shrink;
    self->squares *= shrink * shrink;
    self->energy *= shrink;
    for (uint32_t state = 0; state < reduced->states; state++)
        self->weighted[state] *= shrink;
    for (size_t i = 0; i < self->all->entries; i++)
        self->of_entries[i] *= shrink;
    for (size_t i = 0; i < chains; i++) {
        const double weight = self->logs[i] = isinf(top) ? 0 : exp(self->logs[i] - top);
        self->total += weight;
        self->squares += weight * weight;
        self->energy += weight * self->energies[i];
        if (self->all->entries)
            count_entries(reduced, self->assignments + i * reduced->variables, weight,
                          self->of_entries);
    }
}

static void take_chances(basin_run *self) {
    const chain_model *model = &self->model;
    const reduced_graph *reduced = model->reduced;
    const size_t chains = self->all->chains->count;
    for (uint32_t v = 0; v < reduced->variables; v++)
        for (uint32_t k = 0, state = reduced->first_state[v]; k < reduced->cardinality[v];
             k++, state++) {
            const uint32_t place = model->place[v];
            const float *sums =
                self->sums + (model->spins ? place : model->first_state[place] + k) * chains;
            for (size_t i = 0; i < chains && !isinf(reduced->unary[state]); i++) {
                const double chance = model->spins && k == 0 ? fmaxf(1 - sums[i], 0) : sums[i];
                self->weighted[state] += self->logs[i] * chance;
                self->plain[state] += self->shares[i] * chance;
                self->plain_squares[state] += self->shares[i] * chance * chance;
            }
        }
}

/* Each sample is replaced with the chance that this batch has among all so far. */
static void take_samples(const basin_run *self) {
    weighing *all = self->all;
    const size_t chains = all->chains->count, variables = self->model.reduced->variables;
    double total = 0;
    for (size_t i = 0; i < chains; i++)
        total += self->logs[i];
    if (all->sample_count == 0 || total == 0)
        return;
    const double own = self->top + log(total / (double)(self->batches * chains));
    all->log_drawn_from = log_add(all->log_drawn_from, own);
    for (size_t row = 0; row < all->sample_count; row++) {
        double mark =
            philox_uniform(all->seed, all->batches, row) * total * exp(all->log_drawn_from - own);
        for (size_t i = 0; i < chains && mark >= 0 && mark < total; i++)
            if ((mark -= self->logs[i]) < 0)
                memcpy(all->samples + row * variables, self->assignments + i * variables,
                       variables * sizeof *all->samples);
    }
}

static bool run_batch(basin_run *self, settle_error *error) {
    weighing *all = self->all;
    chain_set *chains = all->chains;
    const uint64_t seed = all->seed ^ (uint64_t)scramble(++all->batches) << 32;
    if (!chains_start(chains, seed, error) || !anneal(self, error))
        return false;
    if (all->watch->halted)
        return true;
    if (!chains_read_states(chains, chains->count, self->assignments, error) ||
        !measure(self, error))
        return false;
    for (size_t i = 0; i < chains->count; i++)
        self->shares[i] = share_of(self, self->assignments + i * self->model.reduced->variables);
    take_weights(self);
    take_chances(self);
    take_samples(self);
    return true;
}

/* Where few chains carry the weight, those that were never drawn may carry more. */
static void conclude(const basin_run *self, basin *out) {
    const chain_model *model = &self->model;
    const double n = self->chains, total = fmax(self->total, 1e-300),
                 shares = fmax(self->share_sum, 1e-300), mean = self->log_sum / shares;
    double in_unaries = 0;
    out->chains = n;
    out->steps = self->steps;
    out->log_z = self->top + log(total / n);
    out->variance = fmax(self->log_squares / shares - mean * mean, 0);
    out->effective = self->total > 0 ? total * total / self->squares : 1;
    out->log_z_error = sqrt(fmax(1 / out->effective - 1 / n, 0) +
                            out->variance / (out->effective * out->effective));
    for (uint32_t state = 0; state < model->reduced->states; state++) {
        const double plain = self->plain[state] / shares;
        out->marginals[state] = self->weighted[state] / total;
        out->variances[state] = fmax(self->plain_squares[state] / shares - plain * plain, 0);
        in_unaries += out->marginals[state] * model->tempered[state];
    }
    for (size_t i = 0; i < self->all->entries; i++)
        out->of_entries[i] = self->of_entries[i] / total;
    out->log_weight =
        (self->energy / total + model->energy_offset - in_unaries) / model->reduced->beta;
}

/* Chooses the chains of a batch, their steps and the batches, and makes room for them. */
static bool plan_run(basin_run *self, double work, settle_error *error) {
    const reduced_graph *reduced = self->model.reduced;
    const basin *before = &self->all->basins[self->index];
    const double wanted = before->chains > 0
                              ? (double)before->steps * fmax(before->variance / GOOD_VARIANCE, 0.5)
                              : FIRST_STEPS,
                 of_chain = (SWEEPS + 1) * self->model.sweep_cost / 16;
    uint32_t chains = FEWEST_CHAINS;
    while (chains < MOST_CHAINS && chains * of_chain < 8 * LAUNCHING &&
           4 * chains * of_chain * wanted < work)
        chains *= 2;
    const double affordable = work / (LAUNCHING + chains * of_chain) * 4 / 5;
    self->steps = (size_t)fmax(fmin(wanted, affordable / 2), FEWEST_STEPS);
    self->batches = (size_t)fmax(affordable / (double)self->steps, 1);

    pool *memory = &self->memory;
    self->logs = pool_array(memory, double, chains);
    self->shares = pool_array(memory, double, chains);
    self->energies = pool_array(memory, double, chains);
    self->readings = pool_array(memory, float, (size_t)MOST_ROUNDS *chains);
    self->sums = pool_array(memory, float, self->model.sum_count *chains);
    self->assignments = pool_array(memory, int32_t, (size_t)reduced->variables * chains);
    self->weighted = pool_array(memory, double, reduced->states);
    self->plain = pool_array(memory, double, reduced->states);
    self->plain_squares = pool_array(memory, double, reduced->states);
    self->of_entries = pool_array(memory, double, self->all->entries);
    return pool_ok(memory, error) && chains_plan(self->all->chains, &self->model, chains, 1, error);
}

static bool weigh(weighing *self, size_t index, double work, settle_error *error) {
    const mode_list *found = self->found;
    const reduced_graph *reduced = found->reduced;
    basin_run own = {self, index, .top = -INFINITY};
    double *bias = pool_array(&own.memory, double, reduced->states);
    for (uint32_t state = 0; bias && state < reduced->states; state++)
        bias[state] = log(found->modes[index].chances[state]);
    bool ok = pool_ok(&own.memory, error) &&
              chain_model_build(&own.model, &own.memory, reduced,
                                (chain_terms){START_DEPTH, found->penalty, bias}, error) &&
              plan_run(&own, work, error);
    for (size_t batch = 0; ok && batch < own.batches && !self->watch->halted; batch++)
        ok = run_batch(&own, error);
    if (ok && !self->watch->halted)
        conclude(&own, &self->basins[index]);
    pool_free(&own.memory);
    return ok;
}

double weighing_log_z(const weighing *self) {
    double sum = -INFINITY;
    for (size_t m = 0; m < self->found->count; m++)
        sum = log_add(sum, self->basins[m].log_z);
    return sum;
}

/* A basin's claim on the work: the root of the most of the weight that it may have. */
static double claim_of(const basin *own, double log_z) {
    const double most = own->log_z + 3 * own->log_z_error + own->variance / 2 - log_z;
    return own->chains == 0 || isinf(log_z) ? 1 : most < -NEGLIGIBLE ? 0 : exp(fmin(most, 0) / 2);
}

bool weighing_round(weighing *self, double work, settle_error *error) {
    const size_t count = self->found->count;
    const double log_z = weighing_log_z(self);
    double claims[MOST_MODES], total = 0;
    for (size_t m = 0; m < count; m++)
        total += claims[m] = claim_of(&self->basins[m], log_z);
    self->log_drawn_from = -INFINITY;
    for (size_t m = 0; m < count && !self->watch->halted; m++)
        if (claims[m] > 0 && !weigh(self, m, work * claims[m] / total, error))
            return false;
    return true;
}

static void set_signature(weighing *self, size_t index, uint32_t variable, double *logs) {
    const reduced_graph *reduced = self->found->reduced;
    const size_t first = reduced->first_state[variable], states = reduced->cardinality[variable];
    const double *chances = self->found->modes[index].chances + first,
                 top = chances[largest_of(chances, states)];
    for (size_t k = 0; k < states; k++)
        logs[k] = fmax(log(chances[k] / top), -SIGNATURE_DEPTH);
    const double total = log_sum_exp(logs, states);
    for (size_t k = 0; k < states; k++)
        self->signatures[(first + k) * self->found->count + index] = (float)(logs[k] - total);
}

bool weighing_start(weighing *self, settle_error *error) {
    const reduced_graph *reduced = self->found->reduced;
    const size_t count = self->found->count;
    double *logs = pool_array(&self->memory, double, reduced->graph->widest);
    self->signatures = pool_array(&self->memory, float, count * reduced->states);
    self->samples =
        pool_alloc(&self->memory, self->sample_count, reduced->variables * sizeof *self->samples);
    for (size_t m = 0; m < count; m++)
        self->basins[m] = (basin){.log_z = -INFINITY,
                                  .marginals = pool_array(&self->memory, double, reduced->states),
                                  .variances = pool_array(&self->memory, double, reduced->states),
                                  .of_entries = pool_array(&self->memory, double, self->entries)};
    if (!pool_ok(&self->memory, error))
        return false;
    for (size_t m = 0; m < count; m++)
        for (uint32_t v = 0; v < reduced->variables; v++)
            set_signature(self, m, v, logs);
    return true;
}
