#include "solvers/clm/multilevel.h"

#include "base/buckets.h"
#include "base/numbers.h"
#include "base/random.h"
#include "solvers/clm/coarsening.h"
#include "solvers/clm/tally.h"

#include <math.h>
#include <string.h>

static const double ROUNDING = 1e-14; /* of a sum, over the sum of its terms' sizes */
static const double SLIGHT_GAIN = 1e-4, HASTY_GAIN = 1e-2; /* of a last cycle, over Q */

enum {
    SCREENED_ENTRIES = 1 << 18, /* a smaller f stays in the cache */
    BLOCK_SHARES = 16,
};

/* The groups, which every level shares, and the scratch that one level uses at a time. */
typedef struct {
    descent *out;
    task_group *workers;
    uint32_t bound, shuffles;
    double *mass;                 /* by label */
    uint32_t *members;            /* the same */
    uint32_t *empty, empty_count; /* labels */
    tally met;
    uint32_t *queue, *dealt;
    bool *queued;
    /* By feature, for the screening of f itself. */
    int32_t *screened; /* its label at that time */
    bool *at_rest;     /* it had no move to gain by, and no neighbour has moved since */
    bool was_screened;
} group_state;

/* Features, or blocks of them. */
typedef struct {
    interaction f;
    int32_t *labels;
    const int32_t *rival; /* or NULL */
    pool *entries;        /* holds those of blocks; NULL for the features' */
} level;

static double row_work(const interaction *f, size_t i) {
    return (double)interaction_listed(f, i).count + 4;
}

static void shuffle_queue(group_state *self, uint32_t count) {
    const uint32_t key = random_key(self->out->key, self->shuffles++);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = random_below(key, i, i + 1);
        self->queue[i] = self->queue[other];
        self->queue[other] = i;
    }
}

static void count_members(group_state *self, const level *at) {
    memset(self->mass, 0, self->bound * sizeof *self->mass);
    memset(self->members, 0, self->bound * sizeof *self->members);
    for (size_t i = 0; i < at->f.features; i++) {
        self->mass[at->labels[i]] += mass_of(&at->f, i);
        self->members[at->labels[i]]++;
    }
    self->empty_count = 0;
    for (uint32_t label = self->bound; label-- > 0;)
        if (self->members[label] == 0)
            self->empty[self->empty_count++] = label;
}

/* A group that the row does not meet is no better than an empty one, unless all features attract.
 * So it is seldom necessary to look at every group. */
static uint32_t best_group(group_state *self, const level *at, uint32_t i) {
    const interaction *f = &at->f;
    const tally *met = &self->met;
    const uint32_t own = (uint32_t)at->labels[i];
    const bool alone = self->members[own] == 1,
               every = f->offset > 0 || (self->empty_count == 0 && !alone);
    tally_row(&self->met, f, i, at->labels);
    self->out->work += row_work(f, i);
    const double pull = f->offset * mass_of(f, i);
    /* Each sum has its own margin, so that a large weight elsewhere in the row hides no gain. */
    const double margin = ROUNDING * (met->of[own].size + fabs(pull * self->mass[own]));
    double top = alone ? 0 : met->of[own].sum + pull * (self->mass[own] - mass_of(f, i)) + margin;
    uint32_t best = own;
    for (size_t k = 0; k < (every ? self->bound : met->count); k++) {
        const uint32_t label = every ? (uint32_t)k : met->labels[k];
        const double unlisted = pull * self->mass[label],
                     worth = met->of[label].sum + unlisted -
                             ROUNDING * (met->of[label].size + fabs(unlisted));
        if (worth > top && label != own && self->members[label] > 0) {
            top = worth;
            best = label;
        }
    }
    const bool leaves = top < 0 || (top == 0 && !alone && met->of[own].size == 0);
    tally_clear(&self->met);
    return leaves && self->empty_count > 0 ? self->empty[--self->empty_count] : best;
}

static void move(group_state *self, const level *at, uint32_t i, uint32_t to) {
    const uint32_t from = (uint32_t)at->labels[i];
    at->labels[i] = (int32_t)to;
    self->mass[to] += mass_of(&at->f, i);
    self->members[to]++;
    self->mass[from] -= mass_of(&at->f, i);
    if (--self->members[from] == 0) {
        self->mass[from] = 0;
        self->empty[self->empty_count++] = from;
    }
}

typedef struct {
    const group_state *groups;
    const level *at;
    bool *at_rest; /* or NULL */
} screening;

/* Whether a feature may gain by a move. It needs no tally, so any thread can ask: labels share a
 * few sums of what attracts it, each of which is at least what one group offers. */
static bool may_move(const group_state *self, const level *at, size_t i) {
    enum { SUMS = 32 };
    const interaction *f = &at->f;
    const listed_row row = interaction_listed(f, i);
    const int32_t own = at->labels[i];
    const bool alone = self->members[own] == 1;
    double offered[SUMS] = {0},
           held = alone ? 0 : f->offset * mass_of(f, i) * (self->mass[own] - mass_of(f, i));
    for (size_t k = 0; k < row.count; k++) {
        const int32_t label = at->labels[listed_column(row, k)];
        const double value = listed_value(row, k), within = value * (label == own);
        held += within;
        offered[(uint32_t)label % SUMS] += (value - within + fabs(value - within)) / 2;
    }
    bool tempted = !alone && held <= 0;
    for (size_t k = 0; k < SUMS; k++)
        tempted |= offered[k] > held;
    return tempted;
}

static void screen_span(void *context, size_t first, size_t end) {
    const screening *self = context;
    const group_state *groups = self->groups;
    for (size_t i = first; i < end; i++) {
        groups->queued[i] = !(self->at_rest && self->at_rest[i]) && may_move(groups, self->at, i);
        if (self->at_rest) /* a lone feature can be joined by one that is no neighbour */
            self->at_rest[i] = !groups->queued[i] && groups->members[self->at->labels[i]] > 1;
    }
}

/* Brings `at_rest` up to date. It is no use for blocks, which are screened once, nor with an
 * offset, which makes all features neighbours. */
static bool *find_resting(group_state *self, const level *at) {
    const interaction *f = &at->f;
    if (at->entries || f->offset != 0)
        return NULL;
    for (size_t i = 0; self->was_screened && i < f->features; i++) {
        if (self->screened[i] == at->labels[i])
            continue;
        const listed_row row = sparse_row(f, i);
        self->at_rest[i] = false;
        for (size_t k = 0; k < row.count; k++)
            self->at_rest[row.column[k]] = false;
    }
    memcpy(self->screened, at->labels, f->features * sizeof *self->screened);
    self->was_screened = true;
    return self->at_rest;
}

/* Queues the features in a random order, and returns their count. In a large f most stay where they
 * are, and all cores find those first, reading f from start to end. */
static size_t queue_movers(group_state *self, const level *at) {
    const interaction *f = &at->f;
    size_t count = 0;
    shuffle_queue(self, f->features);
    memset(self->queued, true, f->features);
    if (f->kind != INTERACTION_SPARSE || listed_count(f) < SCREENED_ENTRIES || f->offset > 0 ||
        self->bound - self->empty_count > f->features / 2)
        return f->features;
    run_in_spans(f->features, listed_count(f), screen_span,
                 &(screening){self, at, find_resting(self, at)});
    self->out->work += (double)listed_count(f) / 4;
    for (size_t k = 0; k < f->features; k++)
        if (self->queued[self->queue[k]])
            self->queue[count++] = self->queue[k];
    return count;
}

/* Visits every feature that may move, and again those that a move has weakened. Returns whether any
 * moved. */
static bool move_all(group_state *self, const level *at) {
    const interaction *f = &at->f;
    const uint32_t n = f->features;
    bool moved = false;
    count_members(self, at);
    for (size_t head = 0, tail = queue_movers(self, at);
         head < tail && (head % 4096 || parallel_go_on(self->workers));) {
        fetch_rows_ahead(f, self->queue, head, size_min(tail, n));
        const uint32_t i = self->queue[head++ % n];
        self->queued[i] = false;
        const int32_t to = is_fixed(f, i) ? at->labels[i] : (int32_t)best_group(self, at, i);
        if (to == at->labels[i])
            continue;
        move(self, at, i, (uint32_t)to);
        moved = true;
        const listed_row row = interaction_listed(f, i);
        for (size_t k = 0; k < row.count; k++) {
            const uint32_t j = listed_column(row, k);
            if (!self->queued[j] && (at->labels[j] == to) == (listed_value(row, k) < 0))
                self->queued[self->queue[tail++ % n] = j] = true;
        }
    }
    return moved;
}

static bool may_share_a_block(const level *at, size_t i, size_t j) {
    return at->labels[i] == at->labels[j] && (!at->rival || at->rival[i] == at->rival[j]) &&
           is_fixed(&at->f, i) == is_fixed(&at->f, j);
}

/* The features of some groups. No block spans two groups, so threads can take a share each. */
typedef struct {
    uint32_t *features, count; /* in the order of the queue */
    tally met;
    double work;
} block_share;

typedef struct {
    const level *at;
    int32_t *block_of;
    double *mass; /* by block, which is known by its first feature */
    bool *alone;
    block_share shares[BLOCK_SHARES];
} block_forming;

/* By block. A feature's own group has few of its neighbours, so they are picked out first. */
static void tally_own_group(const block_forming *self, block_share *own, uint32_t i) {
    enum { RUN = 64 };
    const level *at = self->at;
    const listed_row row = interaction_listed(&at->f, i);
    uint32_t picked[RUN] = {0};
    size_t met = 0;
    for (uint32_t k = 0; k < row.count;) {
        size_t count = 0;
        for (const size_t end = size_min(k + RUN, row.count); k < end; k++) {
            picked[count] = k;
            count += at->labels[listed_column(row, k)] == at->labels[i];
        }
        for (const uint32_t *one = picked; one < picked + count; one++)
            met = tally_add(&own->met, met, self->block_of[listed_column(row, *one)],
                            listed_value(row, *one));
    }
    own->met.count = met;
    own->work += row_work(&at->f, i);
}

static void join_best_block(const block_forming *self, block_share *own, uint32_t i) {
    const tally *met = &own->met;
    uint32_t best = i;
    double top = 0;
    tally_own_group(self, own, i);
    for (const uint32_t *block = met->labels; block < met->labels + met->count; block++) {
        const double worth =
            met->of[*block].sum + self->at->f.offset * self->mass[i] * self->mass[*block];
        if (worth > top && *block != i && may_share_a_block(self->at, i, *block)) {
            top = worth;
            best = *block;
        }
    }
    tally_clear(&own->met);
    if (best == i)
        return;
    self->block_of[i] = (int32_t)best;
    self->mass[best] += self->mass[i];
    self->alone[best] = false;
}

static void form_share(void *context, size_t index, task_group *workers) {
    (void)workers;
    block_forming *self = context;
    block_share own = self->shares[index];
    for (uint32_t turn = 0; turn < own.count; turn++) {
        fetch_rows_ahead(&self->at->f, own.features, turn, own.count);
        if (self->alone[own.features[turn]])
            join_best_block(self, &own, own.features[turn]);
    }
    self->shares[index].work = own.work;
}

/* Deals the queue to `count` shares, by label. They all tally in one table, in different places. */
static void deal_shares(const group_state *self, const level *at, block_share *shares,
                        uint32_t count) {
    uint32_t sizes[BLOCK_SHARES] = {0};
    for (size_t i = 0; i < at->f.features; i++)
        sizes[(uint32_t)at->labels[i] % count]++;
    for (uint32_t k = 0, first = 0; k < count; first += sizes[k++] + 1)
        shares[k] =
            (block_share){self->dealt + first, .met = {self->met.of, self->met.labels + first, 0}};
    for (const uint32_t *i = self->queue; i < self->queue + at->f.features; i++) {
        block_share *own = &shares[(uint32_t)at->labels[*i] % count];
        own->features[own->count++] = *i;
    }
}

/* Each feature that is still alone joins the block of its group that attracts it most. A block is
 * then connected. Numbers the blocks, and returns how many there are. */
static uint32_t form_blocks(group_state *self, const level *at, int32_t *block_of) {
    const interaction *f = &at->f;
    const uint32_t shares = listed_count(f) < SCREENED_ENTRIES ? 1 : BLOCK_SHARES;
    block_forming forming = {at, block_of, self->mass, .alone = self->queued};
    for (uint32_t i = 0; i < f->features; i++) {
        block_of[i] = (int32_t)i;
        forming.mass[i] = mass_of(f, i);
        forming.alone[i] = true;
    }
    shuffle_queue(self, f->features);
    deal_shares(self, at, forming.shares, shares);
    parallel_run(shares, form_share, &forming, NULL);
    for (size_t k = 0; k < shares; k++)
        self->out->work += forming.shares[k].work;
    uint32_t *number = self->queue, count = 0;
    for (uint32_t i = 0; i < f->features; i++)
        number[i] = block_of[i] == (int32_t)i ? count++ : 0;
    for (uint32_t i = 0; i < f->features; i++)
        block_of[i] = (int32_t)number[block_of[i]];
    return count;
}

static bool contract(group_state *self, const level *fine, const int32_t *block_of, uint32_t count,
                     level *out, pool *owner, pool *entries) {
    const interaction *f = &fine->f;
    int32_t *rival = fine->rival ? pool_array(owner, int32_t, count) : NULL;
    *out = (level){{INTERACTION_SPARSE, count, f->layers,
                    .first_entry = pool_array(owner, uint32_t, count + 1), .offset = f->offset,
                    .mass = pool_array(owner, double, count),
                    .fixed = f->fixed ? pool_array(owner, int32_t, count) : NULL},
                   pool_array(owner, int32_t, count),
                   rival,
                   entries};
    buckets blocks;
    if (!buckets_fill(&blocks, owner, (const uint32_t *)block_of, NULL, f->features, count) ||
        !pool_ok(owner, NULL) || !coarsen_entries(f, &blocks, block_of, &out->f, entries))
        return false;
    for (uint32_t block = 0; block < count; block++) {
        const uint32_t first = blocks.item[blocks.start[block]];
        double mass = 0;
        for (uint32_t at = blocks.start[block]; at < blocks.start[block + 1]; at++) {
            self->out->work += row_work(f, blocks.item[at]);
            mass += mass_of(f, blocks.item[at]);
        }
        out->f.mass[block] = mass;
        out->labels[block] = fine->labels[first];
        if (rival)
            rival[block] = fine->rival[first];
        if (f->fixed)
            out->f.fixed[block] = f->fixed[first];
    }
    if (fine->entries) /* nothing is moved on the way back */
        pool_free(fine->entries);
    return true;
}

/* Whether forming blocks has made a difference among the features that share a group. */
static bool is_worth_a_level(const group_state *self, const level *at, uint32_t blocks) {
    uint32_t sharing = 0;
    for (size_t i = 0; i < at->f.features; i++)
        sharing += self->members[at->labels[i]] > 1;
    return at->f.features - blocks > sharing / 64;
}

/* Moves features, then blocks of them, and so on. Returns false if memory ran out. */
static bool cycle(group_state *self, level at) {
    const uint32_t n = at.f.features;
    pool scratch = {0}, entries = {0};
    int32_t *block_of = pool_array(&scratch, int32_t, n);
    if (!block_of)
        return false;
    move_all(self, &at);
    uint32_t count = parallel_go_on(self->workers) ? form_blocks(self, &at, block_of) : n;
    if (!is_worth_a_level(self, &at, count) && at.rival) {
        at.rival = NULL;
        count = form_blocks(self, &at, block_of);
    }
    level coarse;
    const bool goes_on = is_worth_a_level(self, &at, count),
               ok =
                   !goes_on || (contract(self, &at, block_of, count, &coarse, &scratch, &entries) &&
                                cycle(self, coarse));
    for (size_t i = 0; ok && goes_on && i < n; i++)
        at.labels[i] = coarse.labels[block_of[i]];
    pool_free(&entries);
    pool_free(&scratch);
    return ok;
}

static void start_as_singletons(group_state *self) {
    const interaction *f = self->out->f;
    for (size_t i = 0; i < f->features; i++)
        if (is_fixed(f, i))
            self->members[f->fixed[i]] = 1;
    for (int32_t i = 0, next = 0; i < (int32_t)f->features; i++) {
        while (!is_fixed(f, (size_t)i) && self->members[next])
            next++;
        self->out->labels[i] = is_fixed(f, (size_t)i) ? f->fixed[i] : next++;
    }
}

static bool climb(group_state *self) {
    descent *out = self->out;
    level features = {*out->f, out->labels, .rival = out->rival};
    if (out->afresh)
        start_as_singletons(self);
    out->objective = interaction_objective(out->f, out->labels, self->mass);
    const double slight = out->hasty ? HASTY_GAIN : SLIGHT_GAIN;
    for (double gain = INFINITY; gain > slight * fabs(out->objective); features.rival = NULL) {
        if (!cycle(self, features))
            return false;
        const double before = out->objective;
        out->objective = interaction_objective(out->f, out->labels, self->mass);
        gain = out->objective - before;
    }
    bool moved = false;
    while (move_all(self, &features))
        moved = true;
    out->objective =
        moved ? interaction_objective(out->f, out->labels, self->mass) : out->objective;
    return true;
}

void descend(descent *out, task_group *workers) {
    const size_t n = out->f->features, bound = label_bound(out->f),
                 room = (n > bound ? n : bound) + BLOCK_SHARES;
    pool scratch = {0};
    group_state self = {out,
                        workers,
                        (uint32_t)bound,
                        .mass = pool_array(&scratch, double, room),
                        .members = pool_array(&scratch, uint32_t, bound),
                        .empty = pool_array(&scratch, uint32_t, bound),
                        .met = tally_new(&scratch, room),
                        .queue = pool_array(&scratch, uint32_t, n),
                        .dealt = pool_array(&scratch, uint32_t, n + BLOCK_SHARES),
                        .queued = pool_array(&scratch, bool, n),
                        .screened = pool_array(&scratch, int32_t, n),
                        .at_rest = pool_array(&scratch, bool, n)};
    out->failed = !pool_ok(&scratch, NULL) || !climb(&self);
    pool_free(&scratch);
}
