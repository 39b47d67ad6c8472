#include "solvers/sampling/chains.h"

#include "base/numbers.h"

#include <math.h>

enum {
    PART = 256, /* variables that are worth a work-item of their own */
    MOST_PARTS = 1024,
    MOST_SCRATCH = 1 << 24, /* floats */
};

static uint32_t energy_parts(const chain_set *self) {
    return (uint32_t)size_min(divide_up(self->job.variables, PART), MOST_PARTS);
}

/* Splitting a level takes a launch for each colour, so each colour must be worth several. */
static uint32_t sweep_parts(const chain_set *self) {
    const chain_model *model = self->model;
    const double launch_cost = 0x1p18;
    const size_t worth =
                     (size_t)(model->sweep_cost * self->count / 16 / model->colours / launch_cost),
                 wanted = divide_up(self->form.groups, self->job.levels);
    return (uint32_t)size_max(size_min(self->form.group > 1 ? 64 * worth : worth, wanted), 1);
}

double chains_lone_sweep_cost(const chain_set *self) {
    return self->model->sweep_cost * self->count / 16 * (sweep_parts(self) > 1 ? 1 : 2);
}

static void build_kernels(chain_set *self) {
    program *built = program_build(self->work, self->form, "gibbs.cl",
                                   (const define[]){{"SPINS", self->model->spins}, {0}});
    self->sweep = program_kernel(built, "gibbs_sweep");
    self->energy = program_kernel(built, "gibbs_energy");
    self->total = program_kernel(built, "gibbs_total");
    self->exchange = program_kernel(built, "gibbs_exchange");
}

bool chains_plan(chain_set *self, const chain_model *model, uint32_t count, uint32_t most_levels,
                 settle_error *error) {
    const reduced_graph *reduced = model->reduced;
    const size_t variables = reduced->variables, links = reduced->edges;
    workspace *work = self->work;
    shape form = device_shape(workspace_device(work), FAMILY_SAMPLING);
    const size_t room = model->spins ? 0 : (size_t)reduced->graph->widest * form.width * form.group;
    form.groups = (uint32_t)size_min(form.groups, divide_up(MOST_SCRATCH, size_max(room, 1)));
    self->model = model;
    self->form = form;
    self->count = count;
    self->most_levels = most_levels;
    self->job = (gibbs_job){.variables = reduced->variables, .chain_bits = (uint32_t)log2(count)};

    buffer_plan_anew(work, &self->first_link, "links", variables + 1, model->first_link);
    buffer_plan_anew(work, &self->links, "links", 2 * links, model->links);
    buffer_plan_anew(work, &self->unary, "unaries", 2 * model->sum_count, model->unary);
    buffer_plan_anew(work, &self->tables, "tables", model->table_size, model->tables);
    buffer_plan_anew(work, &self->first_state, "unaries", variables + 1, model->first_state);
    buffer_plan_anew(work, &self->table_of, "links", model->spins ? 0 : 3 * links, model->table_of);
    buffer_plan_anew(work, &self->others, "links", 2 * model->other_count, model->others);
    buffer_plan_anew(work, &self->first_of_colour, "colours", model->colours + 1,
                     model->by_colour.start);
    buffer_plan_anew(work, &self->states, "chains", most_levels * variables * count / 2, NULL);
    buffer_plan_anew(work, &self->betas, "temperatures", most_levels, NULL);
    buffer_plan_anew(work, &self->sums, "marginals", model->sum_count * count, NULL);
    buffer_plan_anew(work, &self->scratch, "scratch", room * form.groups, NULL);
    buffer_plan_anew(work, &self->of_parts, "energies",
                     (size_t)most_levels * energy_parts(self) * count, NULL);
    buffer_plan_anew(work, &self->energies, "energies", (size_t)MOST_ROUNDS * most_levels * count,
                     NULL);
    return workspace_ok(work, error);
}

bool chains_start(chain_set *self, uint64_t seed, settle_error *error) {
    if (!self->sweep)
        build_kernels(self);
    if (!workspace_allocate(self->work, error))
        return false;
    self->job.key_low = (uint32_t)seed;
    self->job.key_high = (uint32_t)(seed >> 32);
    self->job.time = self->rounds = self->waiting = 0;
    self->job.levels = 1;
    buffer_zero(self->work, self->states);
    buffer_zero(self->work, self->sums);
    buffer_fill(self->work, self->betas, 1);
    return true;
}

void chains_set_betas(chain_set *self, const double *betas, uint32_t levels) {
    const size_t block = (size_t)self->job.variables * self->count / 2;
    const buffer first = {self->states.handle, 4 * block, 0};
    for (uint32_t level = 0; level < levels; level++) {
        buffer_write(self->work, buffer_part(self->betas, level), &(float){(float)betas[level]}, 4);
        if (level >= self->job.levels)
            buffer_copy(self->work, buffer_part(self->states, level * block), first);
    }
    self->job.levels = levels;
}

static void launch_on_model(const chain_set *self, kernel *code, size_t groups, gibbs_job job,
                            argument_list own) {
    kernel_launch(code, groups,
                  ARGUMENTS(BUF(self->first_link), BUF(self->links), BUF(self->unary),
                            BUF(self->tables), BUF(self->first_state), BUF(self->table_of),
                            BUF(self->others), BUF(self->states), STRUCT(job)),
                  own);
}

static void sweep(chain_set *self, uint32_t sweeps, double cooling, bool measuring) {
    const uint32_t colours = self->model->colours;
    gibbs_job job = self->job;
    job.parts = sweep_parts(self);
    const bool whole = job.parts == 1;
    for (uint32_t turn = 0; turn < (whole ? 1 : sweeps * colours); turn++) {
        const uint32_t colour = turn % colours;
        job.time = self->job.time + turn / colours;
        launch_on_model(self, self->sweep, (size_t)job.levels * job.parts, job,
                        ARGUMENTS(BUF(self->first_of_colour), BUF(self->betas), F32(cooling),
                                  BUF(self->sums), BUF(self->scratch), U32(colour),
                                  U32(whole ? colours : colour + 1), U32(whole ? sweeps : 1),
                                  U32(measuring)));
    }
    self->job.time += sweeps;
}

void chains_round(chain_set *self, uint32_t sweeps, double cooling, bool measuring) {
    sweep(self, sweeps, cooling, measuring);
    gibbs_job job = self->job;
    job.parts = energy_parts(self);
    const size_t lanes = (size_t)job.levels * self->count, at = self->waiting++ * lanes,
                 vectors = lanes * job.parts / self->form.width,
                 groups = groups_for(self->form, vectors, 256 * job.variables / job.parts);
    if (job.parts == 1) {
        launch_on_model(self, self->energy, groups, job, ARGUMENTS(BUF(self->energies), U32(at)));
    } else {
        launch_on_model(self, self->energy, groups, job, ARGUMENTS(BUF(self->of_parts), U32(0)));
        launch(self->total, groups_for(self->form, lanes, job.parts), STRUCT(job),
               BUF(self->of_parts), BUF(self->energies), U32(at));
    }
    if (job.levels > 1)
        launch(self->exchange, divide_up(groups, 4), BUF(self->states), STRUCT(job),
               BUF(self->betas), BUF(self->energies), U32(at), U32(self->rounds % 2));
    self->job.time++;
    self->rounds++;
}

bool chains_read_energies(chain_set *self, float *energies, settle_error *error) {
    const size_t count = (size_t)self->waiting * self->job.levels * self->count;
    self->waiting = 0;
    return buffer_read(self->work, self->energies, energies, count * sizeof *energies, error);
}

bool chains_take_sums(chain_set *self, float *totals, settle_error *error) {
    const float *sums = buffer_map(self->work, self->sums, self->sums.bytes, error);
    if (!sums)
        return false;
    for (size_t i = 0; i < self->model->sum_count * self->count; i++)
        totals[i] += sums[i];
    buffer_unmap(self->work, self->sums, sums);
    buffer_zero(self->work, self->sums);
    return true;
}

bool chains_read_states(chain_set *self, size_t count, int32_t *assignments, settle_error *error) {
    const size_t variables = self->job.variables;
    const int16_t *states =
        buffer_map(self->work, self->states, variables * self->count * sizeof *states, error);
    if (!states)
        return false;
    for (size_t chain = 0; chain < count; chain++)
        for (size_t v = 0; v < variables; v++)
            *assignments++ = states[(size_t)self->model->place[v] * self->count + chain];
    buffer_unmap(self->work, self->states, states);
    return true;
}
