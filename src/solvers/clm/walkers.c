#include "solvers/clm/walkers.h"

#include "base/buckets.h"
#include "base/numbers.h"
#include "base/random.h"
#include "clm/walk_shared.h"
#include "solvers/clm/crossover.h"

#include <math.h>

enum {
    FEATURE_WORK = 500,        /* of a sweep, for each feature */
    ENTRY_WORK = 50,           /* and each entry of f */
    CACHED_FEATURES = 1 << 16, /* with more, a read of a mark waits for memory */
    FEWEST_SWEEPS = 100,
    MOST_MARKS = 1 << 26,
    LAUNCH_TURNS = 60000, /* of a GPU's loops in one launch, which llvmpipe limits */
    RUNG_SWEEPS = 2,
    LAST_SWEEPS = 4, /* at no temperature */
};

/* The shares of features that move to a worse layer in a sweep, at the first temperature and at the
 * last. Above the first all order is lost, and below the last nothing new is tried. */
static const double HOT_SHARE = 0.12, COLD_SHARE = 3e-4;
static const double RUNG = 0.7; /* one temperature of the calibration, over the one before */

struct walkers {
    interaction f;   /* in order of colour, and in floats */
    uint32_t *order; /* the features of the given f */
    uint32_t *first_of_colour;
    walk_layout layout;
    uint32_t lanes, teams;
    double turns, sweep_work; /* of one work-item in a sweep */
    double hot, cold;

    workspace *work;
    shape form;
    buffer colours, first_entry, column, value, fixed, marks, losses, scores;
    kernel *start, *sweep, *score;
};

static double entry_work(const interaction *f) {
    return ENTRY_WORK * (f->layers == 2 ? 1 : 2) * (f->features > CACHED_FEATURES ? 4 : 1);
}

bool walkers_suit(const interaction *f, double budget) {
    const double work =
        (double)FEATURE_WORK * f->features + entry_work(f) * f->first_entry[f->features];
    return f->offset == 0 && f->layers > 1 && budget >= FEWEST_SWEEPS * work &&
           f->features <= MOST_MARKS / 64;
}

static uint32_t degree_of(const interaction *f, size_t i) {
    return f->first_entry[i + 1] - f->first_entry[i];
}

/* Greedy. Fixed features get the colour after the last, which is returned. */
static uint32_t colour_features(const interaction *f, uint32_t *colour_of, uint32_t *taken_by) {
    uint32_t colours = 0;
    for (uint32_t i = 0; i < f->features; i++) {
        const listed_row row = sparse_row(f, i);
        for (size_t at = 0; at < row.count && row.column[at] < i; at++)
            if (!is_fixed(f, row.column[at]))
                taken_by[colour_of[row.column[at]]] = i + 1;
        while (taken_by[colour_of[i]] == i + 1)
            colour_of[i]++;
        colours += !is_fixed(f, i) && colour_of[i] == colours;
    }
    for (uint32_t i = 0; i < f->features; i++)
        colour_of[i] = is_fixed(f, i) ? colours : colour_of[i];
    return colours;
}

/* By colour, and then by degree: a CPU then foresees where a row ends, and teams keep in step. */
static bool arrange(walkers *self, const interaction *f, pool *owner, settle_error *error) {
    const size_t n = f->features;
    pool scratch = {0};
    uint32_t *degree = pool_array(&scratch, uint32_t, n),
             *colour = pool_array(&scratch, uint32_t, n),
             *taken_by = pool_array(&scratch, uint32_t, n + 1);
    buckets by_degree, by_colour;
    bool ok = pool_ok(&scratch, error);
    for (size_t i = 0; ok && i < n; i++)
        degree[i] = degree_of(f, i);
    self->layout.colours = ok ? colour_features(f, colour, taken_by) : 0;
    ok = ok &&
         ((buckets_fill(&by_degree, &scratch, degree, NULL, n, n) &&
           buckets_fill(&by_colour, owner, colour, by_degree.item, n, self->layout.colours + 1)) ||
          fail_memory(error)) &&
         interaction_reordered(f, by_colour.item, &self->f, owner, error);
    if (ok) {
        reals_narrow_to_scale(&self->f.value, owner);
        self->order = by_colour.item;
        self->first_of_colour = by_colour.start;
    }
    pool_free(&scratch);
    return ok && pool_ok(owner, error);
}

/* A sweep lasts as long as its busiest team takes. A GPU's team is several times slower than a
 * CPU's core, since it waits for each read. */
static void count_work(walkers *self) {
    const double slowness = self->form.group > 1 ? 8 : 1;
    for (size_t colour = 0; colour < self->layout.colours; colour++)
        for (size_t end = self->first_of_colour[colour + 1]; end > self->first_of_colour[colour];
             end -= size_min(end, self->teams)) {
            const double degree = degree_of(&self->f, end - 1);
            self->turns += 4 + degree;
            self->sweep_work += slowness * (FEATURE_WORK + entry_work(&self->f) * degree);
        }
}

walkers *walkers_new(const interaction *f, workspace *work, pool *owner, settle_error *error) {
    const size_t n = f->features;
    walkers *self = pool_array(owner, walkers, 1);
    int32_t *fixed = pool_array(owner, int32_t, n);
    if (!pool_ok(owner, error) || !arrange(self, f, owner, error))
        return NULL;
    const settle_device *device = workspace_device(work);
    self->work = work;
    self->form = device_shape(device, FAMILY_CLM);
    self->lanes = shape_lanes(self->form);
    self->teams = self->form.width * self->form.group / self->lanes;
    const size_t packs = size_max(
        size_min(settle_device_describe(device)->compute_units, MOST_MARKS / (n * self->lanes)), 1);
    self->layout = (walk_layout){f->features, f->layers, self->layout.colours, (uint32_t)packs};
    count_work(self);
    for (size_t i = 0; i < n; i++)
        fixed[i] = is_fixed(&self->f, i) ? self->f.fixed[i] : -1;

    const char *const name = "the walkers' interaction";
    buffer_plan(work, &self->colours, name, self->layout.colours + 1, self->first_of_colour);
    buffer_plan(work, &self->first_entry, name, n + 1, self->f.first_entry);
    buffer_plan(work, &self->column, name, self->f.first_entry[n], self->f.column);
    buffer_plan(work, &self->value, name, self->f.first_entry[n], self->f.value.narrow);
    buffer_plan(work, &self->fixed, "labels", n, fixed);
    buffer_plan(work, &self->marks, "walkers", packs * n * self->lanes, NULL);
    buffer_plan(work, &self->losses, "counters", packs, NULL);
    buffer_plan(work, &self->scores, "sums", 2 * packs * self->teams * self->lanes, NULL);
    return self;
}

double walkers_sweep_work(const walkers *self) {
    return fmax(self->sweep_work, FEATURE_WORK);
}

static void scatter(walkers *self, uint32_t key) {
    if (!self->start) {
        program *built = program_build(self->work, self->form, "walk.cl", NULL);
        self->start = program_kernel(built, "walk_start");
        self->sweep = program_kernel(built, "walk_sweeps");
        self->score = program_kernel(built, "walk_score");
    }
    launch(self->start, self->layout.packs, STRUCT(self->layout), U32(~key), BUF(self->fixed),
           BUF(self->marks));
}

/* Stops early if the monitor halts it. */
static bool walk(walkers *self, monitor *watch, walk_leg whole, settle_error *error) {
    const double launch_work = 1e9, most = self->form.group > 1
                                               ? LAUNCH_TURNS / (self->turns + 4)
                                               : launch_work / walkers_sweep_work(self);
    for (walk_leg leg = whole; leg.first < whole.end && monitor_work_on(watch);
         leg.first = leg.end) {
        leg.end = (uint32_t)fmin(whole.end, leg.first + fmax(most, 1));
        launch(self->sweep, self->layout.packs, STRUCT(self->layout), STRUCT(leg),
               BUF(self->colours), BUF(self->first_entry), BUF(self->column), BUF(self->value),
               BUF(self->marks), BUF(self->losses));
        if (!workspace_finish(self->work, error))
            return false;
    }
    return true;
}

/* Of the free features with any neighbour: the share that lost in the last sweep. */
static bool losing_share(walkers *self, double *share, settle_error *error) {
    const uint32_t *losses = buffer_map(self->work, self->losses, self->losses.bytes, error);
    double total = 0, moving = 0;
    for (size_t pack = 0; losses && pack < self->layout.packs; pack++)
        total += losses[pack];
    for (size_t i = 0; i < self->first_of_colour[self->layout.colours]; i++)
        moving += degree_of(&self->f, i) > 0;
    if (losses)
        buffer_unmap(self->work, self->losses, losses);
    *share = total / fmax(moving * self->layout.packs * self->lanes, 1);
    return losses != NULL;
}

/* The longest free row: at that temperature any feature moves with ease. */
static double top_temperature(const walkers *self) {
    double most = 0;
    for (size_t i = 0; i < self->first_of_colour[self->layout.colours]; i++) {
        const float *row = self->f.value.narrow + self->f.first_entry[i];
        most = fmax(most, dot_product(row, row, degree_of(&self->f, i)));
    }
    return sqrt(most);
}

/* The temperature at which the share passes `wanted`, between two rungs. */
static double crossing(double temperature, double share, double share_before, double wanted) {
    const double way =
        log(wanted / fmax(share, wanted / 10)) / log(share_before / fmax(share, wanted / 10));
    return temperature * pow(RUNG, -fmin(fmax(way, 0), 1));
}

bool walkers_calibrate(walkers *self, monitor *watch, uint32_t key, double *sweeps,
                       settle_error *error) {
    const uint32_t most_rungs = 64;
    double temperature = top_temperature(self), share = 1;
    self->hot = temperature;
    scatter(self, key);
    for (uint32_t rung = 0; rung < most_rungs && share > COLD_SHARE && !watch->halted; rung++) {
        const double before = share;
        const walk_leg leg = {key, rung * RUNG_SWEEPS, (rung + 1) * RUNG_SWEEPS, (float)temperature,
                              0};
        if (!walk(self, watch, leg, error) || !losing_share(self, &share, error))
            return false;
        if (before > HOT_SHARE)
            self->hot = crossing(temperature, share, before, HOT_SHARE);
        self->cold = crossing(temperature, share, before, COLD_SHARE);
        temperature *= RUNG;
        *sweeps += RUNG_SWEEPS;
    }
    return true;
}

static double score_of(const walkers *self, const float *scores, size_t walker) {
    const float *own = scores + walker / self->lanes * 2 * self->teams * self->lanes;
    double sum = 0;
    for (size_t part = 0; part < 2 * (size_t)self->teams; part++)
        sum += own[part * self->lanes + walker % self->lanes];
    return sum;
}

static bool find_best(walkers *self, size_t *best, double *ties, settle_error *error) {
    const size_t count = (size_t)self->layout.packs * self->lanes;
    launch(self->score, self->layout.packs, STRUCT(self->layout), BUF(self->first_entry),
           BUF(self->column), BUF(self->value), BUF(self->marks), BUF(self->scores));
    const float *scores = buffer_map(self->work, self->scores, self->scores.bytes, error);
    if (!scores)
        return false;
    *best = 0;
    for (size_t walker = 1; walker < count; walker++)
        *best = score_of(self, scores, walker) > score_of(self, scores, *best) ? walker : *best;
    *ties = 0;
    for (size_t walker = 0; walker < count; walker++)
        *ties += (score_of(self, scores, walker) == score_of(self, scores, *best)) / (double)count;
    buffer_unmap(self->work, self->scores, scores);
    return true;
}

static void read_walker(const walkers *self, const float *pack, size_t lane, int32_t *labels) {
    for (size_t i = 0; i < self->f.features; i++)
        labels[i] = (int32_t)(pack[i * self->lanes + lane] + 1) / 2;
}

/* The best walker's labels, with whatever the others of its pack have found better. */
static bool recombine_pack(walkers *self, size_t best, int32_t *labels, settle_error *error) {
    const size_t n = self->f.features;
    const buffer pack = buffer_part(self->marks, best / self->lanes * n * self->lanes);
    const float *marks = buffer_map(self->work, pack, n * self->lanes * sizeof *marks, error);
    if (!marks)
        return false;
    pool scratch = {0};
    int32_t *kept = pool_array(&scratch, int32_t, n);
    bool ok = pool_ok(&scratch, error);
    if (ok)
        read_walker(self, marks, best % self->lanes, kept);
    for (size_t lane = 0; ok && lane < self->lanes; lane++) {
        read_walker(self, marks, lane, labels);
        ok = crossover_groupings(&self->f, kept, labels, error);
    }
    for (size_t i = 0; ok && i < n; i++)
        labels[self->order[i]] = kept[i];
    buffer_unmap(self->work, pack, marks);
    pool_free(&scratch);
    return ok;
}

bool walkers_anneal(walkers *self, monitor *watch, uint32_t key, uint32_t sweeps, int32_t *labels,
                    double *ties, settle_error *error) {
    const double range = self->cold > 0 ? log(self->hot / self->cold) : 0;
    size_t best = 0;
    scatter(self, key);
    return walk(self, watch, (walk_leg){key, 0, sweeps, (float)self->hot, (float)(range / sweeps)},
                error) &&
           walk(self, watch, (walk_leg){key, sweeps, sweeps + LAST_SWEEPS, 0, 0}, error) &&
           find_best(self, &best, ties, error) && recombine_pack(self, best, labels, error);
}
