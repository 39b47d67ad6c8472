#include "solvers/lateral/scene.h"

#include "base/numbers.h"
#include "base/random.h"
#include "base/sets.h"
#include "solvers/clm/multilevel.h"

#include <stdatomic.h>

const key lateral_keys[] = {
    {"coarseness", KEY_NUMBER, "1",
     "multiplies the odds that two things belong together, so higher gives fewer groups",
     .max = 1e9},
    {"layers", KEY_INTEGER | KEY_CHOICE, "any", "the most groups; any sets no bound", .min = 1,
     .max = MAX_LAYERS, .choices = "any"},
    {0},
};

/* The thresholds that are tried, as log odds. */
enum { TRIALS = 25 };
static const double LOWEST = -6, SPACING = 1.0 / 3;

double threshold_at(const learned_interaction *learned, const settle_options *problem) {
    const double threshold = learned->threshold;
    return threshold / (threshold + (1 - threshold) * option_number(problem, "coarseness"));
}

interaction scene_interaction(const scene *from, double threshold, uint32_t layers, float *room) {
    const size_t n = from->features;
    for (size_t at = 0; at < n * n; at++)
        room[at] = (float)(from->chance[at] - threshold) * (from->weight ? from->weight[at] : 1);
    for (size_t i = 0; i < n; i++)
        room[i * n + i] = 0;
    return (interaction){INTERACTION_DENSE, from->features, layers,
                         .value = {.narrow = room, .count = n * n}};
}

/* Numbers each group by one of its features. */
static void find_pieces(const scene *own, const int32_t *labels, uint32_t *piece_of) {
    const uint32_t n = own->features;
    for (uint32_t i = 0; i < n; i++) {
        piece_of[i] = i;
        for (uint32_t j = 0; j < i; j++)
            if (labels[i] == labels[j] && (!own->touch || own->touch[(size_t)i * n + j]))
                piece_of[root_of(piece_of, j)] = i;
    }
    for (uint32_t i = 0; i < n; i++)
        piece_of[i] = root_of(piece_of, i);
}

static double pairs_among(double items) {
    return items * (items - 1) / 2;
}

/* Of the items of some overlaps. */
typedef struct {
    double all, in_a_piece;
} pair_counts;

/* `items_of` has a zero for each piece, and is left so. */
static pair_counts count_pairs(const overlap *first, const overlap *end, const uint32_t *piece_of,
                               double *items_of) {
    double items = 0, in_a_piece = 0;
    for (const overlap *each = first; each < end; each++) {
        items += each->items;
        items_of[piece_of[each->feature]] += each->items;
    }
    for (const overlap *each = first; each < end; each++) {
        in_a_piece += pairs_among(items_of[piece_of[each->feature]]);
        items_of[piece_of[each->feature]] = 0;
    }
    return (pair_counts){pairs_among(items), in_a_piece};
}

/* Hubert and Arabie's, for the overlaps of one labelling. */
static double adjusted_rand_index(const overlap *first, const overlap *end,
                                  const uint32_t *piece_of, double *items_of) {
    const pair_counts whole = count_pairs(first, end, piece_of, items_of);
    double theirs = 0, both = 0;
    for (const overlap *next = first; first < end; first = next) {
        while (next < end && next->label == first->label)
            next++;
        const pair_counts of_label = count_pairs(first, next, piece_of, items_of);
        theirs += of_label.all;
        both += of_label.in_a_piece;
    }
    const double by_chance = whole.all > 0 ? whole.in_a_piece * (theirs / whole.all) : 0,
                 most = (whole.in_a_piece + theirs) / 2;
    return most > by_chance ? (both - by_chance) / (most - by_chance) : 1;
}

/* The mean over its labellings. */
static double agreement_of(const scene *own, const uint32_t *piece_of, double *items_of) {
    const overlap *end = own->overlaps + own->overlap_count;
    double sum = 0, labellings = 0;
    for (const overlap *first = own->overlaps, *next = first; first < end; first = next) {
        while (next < end && next->labelling == first->labelling)
            next++;
        sum += adjusted_rand_index(first, next, piece_of, items_of);
        labellings += 1;
    }
    return sum / fmax(labellings, 1);
}

typedef struct {
    const scene *scenes;
    size_t count;
    uint32_t seed;
    double agreement[TRIALS];
    atomic_bool failed;
} threshold_trials;

static void try_threshold(void *context, size_t trial, task_group *workers) {
    threshold_trials *self = context;
    for (const scene *own = self->scenes;
         own < self->scenes + self->count && parallel_go_on(workers); own++) {
        pool scratch = {0};
        float *room = pool_array(&scratch, float, size_times(own->features, own->features));
        uint32_t *piece_of = pool_array(&scratch, uint32_t, own->features);
        double *items_of = pool_array(&scratch, double, own->features);
        descent search = {.labels = pool_array(&scratch, int32_t, own->features),
                          .afresh = true,
                          .key = random_key(self->seed, 0),
                          .failed = true};
        if (pool_ok(&scratch, NULL)) {
            const interaction f = scene_interaction(own, logistic(LOWEST + SPACING * (double)trial),
                                                    ANY_LAYERS, room);
            search.f = &f;
            descend(&search, workers);
        }
        if (search.failed) {
            self->failed = true;
        } else {
            find_pieces(own, search.labels, piece_of);
            self->agreement[trial] += agreement_of(own, piece_of, items_of) / (double)self->count;
        }
        pool_free(&scratch);
    }
}

/* Neighbours count too, which evens out chance, and picks the middle of a plateau. */
static double merit(const double *agreement, size_t trial) {
    double sum = 0, weights = 0;
    for (size_t other = 0; other < TRIALS; other++) {
        const double weight = pow(0.25, fabs((double)other - (double)trial));
        sum += weight * agreement[other];
        weights += weight;
    }
    return sum / weights;
}

bool threshold_fit(const lateral_job *job, const scene *scenes, size_t count, double *threshold,
                   settle_error *error) {
    threshold_trials self = {scenes, count, .seed = job->seed};
    parallel_run(TRIALS, try_threshold, &self, job->watch);
    size_t best = 0;
    for (size_t trial = 1; trial < TRIALS; trial++)
        best = merit(self.agreement, trial) > merit(self.agreement, best) ? trial : best;
    *threshold = job->watch->halted ? 0.5 : logistic(LOWEST + SPACING * (double)best);
    if (job->watch->halted)
        result_warn(job->watch->result, "it stopped before it chose a threshold, so that is 0.5");
    else
        result_set(job->watch->result, FIELD_AGREEMENT, self.agreement[best]);
    return !self.failed || fail_memory(error);
}
