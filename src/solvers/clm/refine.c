#include "solvers/clm/refine.h"

#include "base/limits.h"

#include <math.h>
#include <string.h>

static const double ROUNDING = 1e-14; /* of a sum, over the sum of its terms' sizes */
enum { ASIDE = MAX_LAYERS + 1 };      /* the label of a block while its move is weighed */

/* What moves as one. Each lies within a group. */
typedef enum {
    BLOCK_FEATURE,
    BLOCK_BOUND, /* connected by attractions far above the rest */
    BLOCK_PIECE, /* connected by any attraction */
} block_kind;

typedef struct {
    const clm *solver;
    const interaction *f;
    monitor *watch;
    int32_t *labels;
    size_t sizes[ASIDE + 1];  /* by label */
    double masses[ASIDE + 1]; /* the same */
    uint32_t *members, count; /* of the block */
    bool *seen;
    bool *settled; /* by feature: no neighbour has moved since it was last weighed */
    bool only_ties;
} refiner;

/* Collects the block of a feature. `unseen` is how much of its group is in no block yet. */
static void grow_block(refiner *self, block_kind kind, uint32_t seed, size_t unseen) {
    const interaction *f = self->f;
    self->members[0] = seed;
    self->count = 1;
    self->seen[seed] = true;
    for (uint32_t next = 0; kind != BLOCK_FEATURE && next < self->count && self->count < unseen;
         next++) {
        const uint32_t i = self->members[next];
        const listed_row row = interaction_listed(f, i);
        for (size_t at = 0; at < row.count; at++) {
            const uint32_t j = listed_column(row, at);
            const float entry = listed_entry(f, i, row, at);
            if (entry > 0 && self->labels[j] == self->labels[seed] && !self->seen[j] &&
                (kind == BLOCK_PIECE || levelling_binds(&self->solver->level, i, j, entry)))
                self->seen[self->members[self->count++] = j] = true;
        }
    }
}

static void relabel(refiner *self, int32_t label) {
    self->sizes[self->labels[self->members[0]]] -= self->count;
    self->sizes[label] += self->count;
    for (const uint32_t *i = self->members; i < self->members + self->count; i++) {
        self->masses[self->labels[*i]] -= mass_of(self->f, *i);
        self->masses[label] += mass_of(self->f, *i);
        self->labels[*i] = label;
    }
}

/* What the block, set aside, would add to each layer. Returns the size of the sums' rounding. */
static double weigh(const refiner *self, double worth[static ASIDE + 1]) {
    const interaction *f = self->f;
    const double pull = f->offset * self->masses[ASIDE];
    double total = 0;
    memset(worth, 0, (f->layers + 1) * sizeof *worth);
    worth[ASIDE] = 0;
    for (uint32_t m = 0; m < self->count; m++) {
        const listed_row row = interaction_listed(f, self->members[m]);
        for (size_t at = 0; at < row.count; at++) {
            worth[self->labels[listed_column(row, at)]] += row.value[at];
            total += fabsf(row.value[at]);
        }
    }
    for (size_t layer = 0; layer < f->layers; layer++) {
        worth[layer] += self->sizes[layer] ? pull * self->masses[layer] : 0;
        total += fabs(pull * self->masses[layer]);
    }
    worth[f->layers] = self->solver->layout.ground / 2;
    return ROUNDING * total;
}

/* Only single features go to the ground, where the bonds within a block would count for nothing. */
static int32_t best_layer(const refiner *self, const double *worth, int32_t own, double rounding) {
    const int32_t layers =
        (int32_t)(self->count == 1 ? self->solver->layout.layers : self->f->layers);
    int32_t best = own;
    for (int32_t layer = 0; layer < layers && !self->only_ties; layer++)
        best = worth[layer] > worth[best] + rounding ? layer : best;
    return best;
}

static int32_t spare_layer(const refiner *self) {
    for (int32_t layer = 0; layer < (int32_t)self->f->layers; layer++)
        if (self->sizes[layer] == 0)
            return layer;
    return -1;
}

static void unsettle(refiner *self) {
    for (uint32_t m = 0; m < self->count; m++) {
        const listed_row row = interaction_listed(self->f, self->members[m]);
        self->settled[self->members[m]] = false;
        for (size_t at = 0; at < row.count; at++)
            self->settled[listed_column(row, at)] = false;
    }
}

/* With `parting`, a block that has nothing to do with the rest of its group takes a spare layer. */
static bool move_block(refiner *self, bool parting) {
    const int32_t own = self->labels[self->members[0]];
    for (uint32_t m = 0; m < self->count; m++)
        if (is_fixed(self->f, self->members[m]))
            return false;
    double worth[ASIDE + 1];
    self->masses[ASIDE] = 0;
    relabel(self, ASIDE);
    const double rounding = weigh(self, worth);
    int32_t best = best_layer(self, worth, own, rounding);
    if (parting && best == own && worth[own] == 0 && self->sizes[own] > 0 && spare_layer(self) >= 0)
        best = spare_layer(self);
    relabel(self, best);
    if (best != own)
        unsettle(self);
    return best != own;
}

/* One pass over the blocks of `smallest` features or more. Returns whether any moved. */
static bool pass(refiner *self, block_kind kind, uint32_t smallest) {
    const interaction *f = self->f;
    size_t unseen[ASIDE + 1];
    bool moved = false;
    memcpy(unseen, self->sizes, sizeof unseen);
    memset(self->seen, 0, f->features * sizeof *self->seen);
    for (uint32_t i = 0; i < f->features; i++) {
        const int32_t label = self->labels[i];
        if (self->seen[i] ||
            (kind == BLOCK_FEATURE ? self->settled[i] : label == (int32_t)f->layers))
            continue;
        self->settled[i] |= kind == BLOCK_FEATURE && f->offset == 0; /* else all are neighbours */
        grow_block(self, kind, i, unseen[label]);
        unseen[label] -= self->count;
        if (self->count >= smallest)
            moved |= move_block(self, kind == BLOCK_PIECE);
    }
    return moved;
}

/* Single features come last, so that they do not take the spare layers from larger pieces. Under a
 * positive offset everything attracts everything. */
static bool move_pieces(refiner *self) {
    return self->f->offset <= 0 &&
           (pass(self, BLOCK_PIECE, 2) || (spare_layer(self) >= 0 && pass(self, BLOCK_PIECE, 1)));
}

static void raise_levels(refiner *self) {
    const bool uneven = self->solver->level.uneven;
    for (bool moved = true; moved && monitor_work_on(self->watch);)
        moved = pass(self, BLOCK_FEATURE, 1) || (uneven && pass(self, BLOCK_BOUND, 2)) ||
                move_pieces(self);
}

static bool run(const clm *solver, monitor *watch, grouping *found, bool only_ties,
                settle_error *error) {
    const interaction *f = solver->f;
    if (f->kind == INTERACTION_IMAGE || solver->level.ceiling == 0 || watch->halted)
        return true; /* f = 0 is one group */
    pool scratch = {0};
    refiner self = {solver,
                    f,
                    watch,
                    found->labels,
                    .members = pool_array(&scratch, uint32_t, f->features),
                    .seen = pool_array(&scratch, bool, f->features),
                    .settled = pool_array(&scratch, bool, f->features),
                    .only_ties = only_ties};
    const bool ok = pool_ok(&scratch, error);
    for (size_t i = 0; i < f->features; i++) {
        self.sizes[found->labels[i]]++;
        self.masses[found->labels[i]] += mass_of(f, i);
    }
    if (ok && only_ties) {
        while (spare_layer(&self) >= 0 && move_pieces(&self))
            continue;
    } else if (ok) {
        raise_levels(&self);
        found->objective = interaction_objective(f, found->labels, self.masses);
        found->worth = found->objective + solver->layout.ground * (double)self.sizes[f->layers] / 2;
    }
    pool_free(&scratch);
    return ok;
}

bool clm_refine(const clm *solver, monitor *watch, grouping *found, settle_error *error) {
    return run(solver, watch, found, false, error);
}
bool clm_part(const clm *solver, monitor *watch, grouping *found, settle_error *error) {
    return run(solver, watch, found, true, error);
}
