#include "solvers/clm/rounds.h"

#include "base/numbers.h"
#include "base/random.h"
#include "solve/effort.h"
#include "solvers/clm/crossover.h"
#include "solvers/clm/multilevel.h"
#include "solvers/clm/refine.h"

#include <math.h>

enum {
    DESCENTS = 4, /* of one start with ANY_LAYERS */
    FIRST_SWEEPS = 64,
    GROWTH = 8, /* of a walk, over the one before */
    ENOUGH_REPEATS = 4,
    FREE_READS = 30000, /* of entries, for shaking; they take a fraction of a millisecond */
};

static const double TIE = 1e-12; /* between two objectives, over their size */

/* In the units of effort_budget(). */
enum {
    ENTRY_WORK = 500,      /* of the host's search, for each entry of f that it reads */
    PRODUCT_WORK = 5,      /* of a step on the simplex, for each multiply-add of its product */
    CELL_WORK = 200,       /* for each entry of Z */
    LAUNCH_WORK = 4000000, /* and for its launches */
};

/* Over f's largest eigenvalue. Cooling from above it lets faint groups grow before noise can. */
static const double MOLTEN = 1.1;

/* Which of these does best differs from one f to another, so the rounds take turns. */
static const struct {
    double cold, noise;
} COOLINGS[] = {{0.2, 0.01}, {0.2, 1.5}, {0.03, 0.01}, {0.05, 0.7}};

typedef struct {
    clm *solver;
    monitor *watch;
    grouping *best;
    int32_t *trials; /* room for the labels of a round */
    uint32_t seed, keys;
    uint32_t repeats; /* how many attempts have reached the best by themselves */
    double spent;
} contest;

bool rounds_plan(clm *self, const solver_context *context, settle_error *error) {
    const interaction *f = self->f;
    self->budget = effort_of(context, 0) > 0 ? effort_budget(context) : 0;
    if (f->kind == INTERACTION_IMAGE || self->layout.ground > 0 ||
        (self->budget == 0 && f->layers != ANY_LAYERS))
        return true;
    self->sparse = f;
    if (f->kind == INTERACTION_DENSE) {
        interaction *copy = pool_array(context->memory, interaction, 1);
        if (!pool_ok(context->memory, error) ||
            !interaction_reordered(f, NULL, copy, context->memory, error))
            return false;
        self->sparse = copy;
    }
    if (!walkers_suit(self->sparse, self->budget))
        return true;
    self->walkers = walkers_new(self->sparse, self->work, context->memory, error);
    return self->walkers != NULL;
}

static uint32_t next_key(contest *self) {
    return random_key(self->seed, self->keys++);
}

static bool account(contest *self, const descent *done, double cores, settle_error *error) {
    self->spent += ENTRY_WORK * done->work / cores;
    return !done->failed || fail_memory(error);
}

static void descend_task(void *all, size_t index, team *workers) {
    descend((descent *)all + index, workers);
}

/* Raises a grouping by the multilevel search, if f allows one. */
static bool search(contest *self, grouping *from, const int32_t *rival, settle_error *error) {
    descent one = {self->solver->sparse, from->labels, .rival = rival, .key = next_key(self)};
    if (!one.f)
        return true;
    if (rival && !crossover(one.f, from->labels, rival, error))
        return false;
    team_run(1, descend_task, &one, self->watch);
    from->objective = from->worth = one.objective;
    return account(self, &one, 1, error);
}

/* Keeps the better of a trial and the best, with what the other can add to it. */
static bool enter(contest *self, grouping trial, uint32_t attempts, settle_error *error) {
    grouping *best = self->best;
    const double tie = TIE * fabs(trial.worth), before = best->worth;
    if (fabs(trial.worth - before) <= tie) {
        self->repeats += attempts;
        return true;
    }
    if (trial.worth > before) {
        for (size_t i = 0; i < self->solver->f->features; i++) {
            const int32_t label = best->labels[i];
            best->labels[i] = trial.labels[i];
            trial.labels[i] = label;
        }
        best->objective = trial.objective;
        best->worth = trial.worth;
        self->repeats = attempts;
    }
    const double alone = best->worth;
    if (before > -INFINITY && !self->watch->halted && !search(self, best, trial.labels, error))
        return false;
    self->repeats = best->worth > alone + tie ? 1 : self->repeats;
    return true;
}

static bool round_of_descents(contest *self, settle_error *error) {
    const interaction *f = self->solver->sparse;
    descent all[DESCENTS];
    for (size_t i = 0; i < DESCENTS; i++)
        all[i] =
            (descent){f, self->trials + i * f->features, .afresh = true, .key = next_key(self)};
    team_run(DESCENTS, descend_task, all, self->watch);
    self->best->iterations += DESCENTS;
    for (const descent *one = all; one < all + DESCENTS; one++)
        if (!account(self, one, 2, error) ||
            !enter(self, (grouping){one->labels, one->objective, .worth = one->objective}, 1,
                   error))
            return false;
    return true;
}

static double step_work(const clm *solver) {
    const clm_layout *layout = &solver->layout;
    const double cells = (double)layout->features * layout->layers * layout->restarts;
    return PRODUCT_WORK * clm_product_work(solver) + CELL_WORK * cells + LAUNCH_WORK;
}

/* Only keys that were not given are changed, and in the first round only the heat. */
static cooling cooling_of_round(const contest *self, uint32_t round) {
    const clm *solver = self->solver;
    const size_t turn = round % COUNT_OF(COOLINGS), lap = round / COUNT_OF(COOLINGS);
    const double affordable =
        fmin((solver->budget - self->spent) / step_work(solver) / (solver->levelled ? 2 : 1),
             self->watch->max_iterations / 2.0);
    cooling plan = cooling_given(solver->options);
    if (solver->budget > 0 && lap % 2 == 0 && !option_given(solver->options, "anneal.hot"))
        plan.hot = fmax(MOLTEN, plan.cold);
    if (round == 0)
        return plan;
    if (!option_given(solver->options, "steps"))
        plan.steps = (uint32_t)fmax(plan.steps, fmin(plan.steps * pow(3, (double)lap), affordable));
    if (!option_given(solver->options, "anneal.cold"))
        plan.cold = fmin(COOLINGS[turn].cold, plan.hot);
    if (!option_given(solver->options, "anneal.noise"))
        plan.noise = COOLINGS[turn].noise;
    return plan;
}

static bool round_on_simplex(contest *self, uint32_t round, settle_error *error) {
    clm *solver = self->solver;
    const double products = solver->products;
    grouping trial = {.labels = self->trials};
    solver->seed = round ? next_key(self) : self->seed;
    solver->untraced = round > 0;
    const bool ok = anneal_once(solver, self->watch, cooling_of_round(self, round), &trial, error);
    solver->seed = self->seed;
    self->spent += (solver->products - products) * step_work(solver);
    self->best->iterations += trial.iterations;
    self->best->inhibition = trial.inhibition;
    return ok && search(self, &trial, NULL, error) && enter(self, trial, 1, error);
}

/* Long walks do better than many short ones, so the last takes all that is left. A round counts as
 * two attempts if a quarter of the walkers agree. */
static bool round_of_walkers(contest *self, uint32_t round, settle_error *error) {
    walkers *pack = self->solver->walkers;
    const double each = walkers_sweep_work(pack);
    double sweeps = 0, ties = 0;
    if (round == 1 && !walkers_calibrate(pack, self->watch, next_key(self), &sweeps, error))
        return false;
    const double affordable = fmax(ceil((self->solver->budget - self->spent) / each - sweeps), 1),
                 wanted = FIRST_SWEEPS * pow(GROWTH, round - 1.0);
    const uint32_t length =
        (uint32_t)fmin(affordable < 4 * wanted ? affordable : wanted, self->watch->max_iterations);
    grouping trial = {.labels = self->trials};
    self->spent += (sweeps + length) * each;
    self->best->iterations += (uint32_t)fmin(sweeps + length, UINT32_MAX - self->best->iterations);
    return walkers_anneal(pack, self->watch, next_key(self), length, trial.labels, &ties, error) &&
           search(self, &trial, NULL, error) && enter(self, trial, ties >= 0.25 ? 2 : 1, error);
}

/* Searches again from the best, with up to half of its features in groups drawn at random. On a
 * small f, fresh starts tend to fall into one and the same trap, and this costs next to nothing. */
static bool shake(contest *self, settle_error *error) {
    const interaction *f = self->solver->sparse;
    const double end = self->spent + ENTRY_WORK * FREE_READS + self->solver->budget / 50,
                 each = 10.0 * ENTRY_WORK * (f->first_entry[f->features] + f->features);
    while (self->spent + each < end && monitor_work_on(self->watch)) {
        const uint32_t odds = 2 + random_below(next_key(self), 0, 8), who = next_key(self),
                       where = next_key(self);
        grouping trial = {.labels = self->trials};
        for (uint32_t i = 0; i < f->features; i++) {
            const bool stays = is_fixed(f, i) || random_below(who, i, odds) > 0;
            const uint32_t pick = random_below(where, i, 2 * f->features);
            trial.labels[i] = stays                ? self->best->labels[i]
                              : pick < f->features ? self->best->labels[pick]
                                                   : (int32_t)(pick % label_bound(f));
        }
        if (!search(self, &trial, NULL, error))
            return false;
        const bool gains = trial.worth - self->best->worth > TIE * fabs(trial.worth);
        if (gains && !enter(self, trial, 1, error))
            return false;
    }
    return true;
}

static void report(contest *self, bool last) {
    grouping *best = self->best;
    best->energy = -best->inhibition * self->solver->layout.features / 2 - best->worth;
    monitor_trace(self->watch, anneal_trace,
                  (double[]){best->iterations, monitor_seconds(self->watch), best->energy, 0},
                  last);
}

static bool wants_more(const contest *self, uint32_t rounds) {
    const clm *solver = self->solver;
    const bool any = solver->f->layers == ANY_LAYERS;
    if (any && rounds < solver->layout.restarts)
        return true;
    return self->spent < solver->budget && self->repeats < (any ? DESCENTS : 1) * ENOUGH_REPEATS;
}

bool rounds_run(clm *solver, monitor *watch, grouping *out, settle_error *error) {
    const bool any = solver->f->layers == ANY_LAYERS;
    const size_t room = (size_t)(any ? DESCENTS : 1) * solver->f->features;
    pool scratch = {0};
    contest self = {solver, watch, out, pool_array(&scratch, int32_t, room), .seed = solver->seed};
    bool ok = pool_ok(&scratch, error), more = true;
    out->worth = -INFINITY;
    for (uint32_t round = 0; ok && more; round++) {
        ok = any                        ? round_of_descents(&self, error)
             : round && solver->walkers ? round_of_walkers(&self, round, error)
                                        : round_on_simplex(&self, round, error);
        more = ok && wants_more(&self, round + 1) &&
               monitor_go_on(watch, out->iterations, "objective", out->objective);
        ok = ok && (more || !solver->sparse || shake(&self, error));
        report(&self, !more);
    }
    if (watch->halted)
        watch->result->status = watch->cause;
    if (any || solver->budget > 0)
        result_set(watch->result, "repeats", self.repeats);
    pool_free(&scratch);
    return ok;
}
