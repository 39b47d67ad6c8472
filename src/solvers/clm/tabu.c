#include "solvers/clm/tabu.h"

#include "base/numbers.h"
#include "base/random.h"

#include <math.h>

enum {
    MOST_CELLS = 1000, /* features x layers, all of which a step looks at */
    CELL_WORK = 60,
    LEG = 4,              /* steps for each feature, after which the sums are made afresh */
    FRUITLESS_LEGS = 200, /* in a row, to end it */
    LONGEST_TENURE = 10,  /* steps */
};

typedef struct {
    const interaction *f;
    int32_t *labels, *best_labels;
    double *entries; /* f, written out */
    double *support; /* features x layers */
    uint32_t *tabu_until;
    double worth, best;
} tabu_walk;

bool tabu_suits(const interaction *f) {
    return f->layers > 1 && (size_t)f->features * f->layers <= MOST_CELLS;
}

static void write_out(const interaction *f, double *entries) {
    const size_t n = f->features;
    for (size_t i = 0; i < n; i++) {
        const listed_row row = interaction_listed(f, i);
        for (size_t j = 0; j < n; j++)
            entries[i * n + j] = i == j ? 0 : unlisted_part(f, i, j);
        for (size_t at = 0; at < row.count; at++)
            entries[i * n + listed_column(row, at)] += listed_value(row, at);
    }
}

static void sum_afresh(tabu_walk *self) {
    const size_t n = self->f->features, layers = self->f->layers;
    memset(self->support, 0, n * layers * sizeof *self->support);
    self->worth = 0;
    for (size_t i = 0; i < n; i++) {
        double *support = self->support + i * layers;
        for (size_t j = 0; j < n; j++)
            support[self->labels[j]] += self->entries[i * n + j];
        self->worth += support[self->labels[i]] / 2;
    }
}

static void move(tabu_walk *self, size_t i, size_t to) {
    const size_t n = self->f->features, layers = self->f->layers, from = (size_t)self->labels[i];
    self->worth += self->support[i * layers + to] - self->support[i * layers + from];
    self->labels[i] = (int32_t)to;
    for (size_t j = 0; j < n; j++) {
        self->support[j * layers + from] -= self->entries[i * n + j];
        self->support[j * layers + to] += self->entries[i * n + j];
    }
}

/* Returns whether it has reached a new best. The search for a move starts at a random feature,
 * which breaks ties. */
static bool step(tabu_walk *self, uint32_t now, uint32_t key) {
    const size_t n = self->f->features, layers = self->f->layers;
    size_t mover = n, to = 0;
    double top = -INFINITY;
    for (size_t k = 0, i = random_below(~key, now, n); k < n; k++, i = i + 1 < n ? i + 1 : 0) {
        const double *support = self->support + i * layers, own = support[self->labels[i]];
        for (size_t layer = 0; self->tabu_until[i] <= now && layer < layers; layer++)
            if (support[layer] - own > top && layer != (size_t)self->labels[i]) {
                top = support[layer] - own;
                mover = i;
                to = layer;
            }
    }
    if (mover == n)
        return false;
    move(self, mover, to);
    self->tabu_until[mover] = now + 2 + random_below(key, now, LONGEST_TENURE + n / 8);
    if (self->worth <= self->best + 1e-15 * fabs(self->best))
        return false;
    self->best = self->worth;
    memcpy(self->best_labels, self->labels, n * sizeof *self->labels);
    return true;
}

bool tabu_search(const interaction *f, int32_t *labels, uint32_t key, double *work, monitor *watch,
                 settle_error *error) {
    const uint32_t n = f->features;
    const double most = *work, leg_work = (double)CELL_WORK * LEG * n * n * (f->layers + 1);
    pool scratch = {0};
    tabu_walk self = {f,
                      pool_copy(&scratch, labels, n, sizeof *labels),
                      labels,
                      pool_array(&scratch, double, size_times(n, n)),
                      pool_array(&scratch, double, size_times(n, f->layers)),
                      .tabu_until = pool_array(&scratch, uint32_t, n)};
    const bool ok = pool_ok(&scratch, error);
    if (ok) {
        write_out(f, self.entries);
        for (size_t i = 0; i < n; i++)
            self.tabu_until[i] = is_fixed(f, i) ? UINT32_MAX : 0;
        sum_afresh(&self);
        self.best = self.worth;
    }
    *work = 0;
    for (uint32_t now = 0, fruitless = 0;
         ok && fruitless++ < FRUITLESS_LEGS && *work + leg_work < most && monitor_work_on(watch);
         *work += leg_work) {
        for (const uint32_t end = now + LEG * n; now < end; now++)
            fruitless = step(&self, now, key) ? 0 : fruitless;
        sum_afresh(&self);
    }
    pool_free(&scratch);
    return ok;
}
