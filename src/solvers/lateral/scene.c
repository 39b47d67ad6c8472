#include "solvers/lateral/scene.h"

#include "base/numbers.h"
#include "base/random.h"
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
    return (interaction){INTERACTION_DENSE, from->features, layers, .dense = room};
}

/* Hubert and Arabie's, over pairs of items. */
static double adjusted_rand_index(const scene *own, const int32_t *labels) {
    const size_t n = own->features;
    double all = 0, ours = 0, theirs = 0, both = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) {
            if (isnan(own->together[i * n + j]))
                continue;
            const double pairs = own->size ? (double)own->size[i] * own->size[j] : 1,
                         joined = pairs * own->together[i * n + j];
            all += pairs;
            theirs += joined;
            ours += labels[i] == labels[j] ? pairs : 0;
            both += labels[i] == labels[j] ? joined : 0;
        }
    const double by_chance = all > 0 ? ours * theirs / all : 0, most = (ours + theirs) / 2;
    return most > by_chance ? (both - by_chance) / (most - by_chance) : 1;
}

typedef struct {
    const scene *scenes;
    size_t count;
    uint32_t seed;
    double agreement[TRIALS];
    atomic_bool failed;
} trials;

static void try_threshold(void *context, size_t trial, team *workers) {
    trials *self = context;
    for (const scene *own = self->scenes; own < self->scenes + self->count && team_go_on(workers);
         own++) {
        pool scratch = {0};
        float *room = pool_array(&scratch, float, size_times(own->features, own->features));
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
        if (search.failed)
            self->failed = true;
        else
            self->agreement[trial] += adjusted_rand_index(own, search.labels) / (double)self->count;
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
    trials self = {scenes, count, .seed = job->seed};
    team_run(TRIALS, try_threshold, &self, job->watch);
    size_t best = 0;
    for (size_t trial = 1; trial < TRIALS; trial++)
        best = merit(self.agreement, trial) > merit(self.agreement, best) ? trial : best;
    *threshold = job->watch->halted ? 0.5 : logistic(LOWEST + SPACING * (double)best);
    if (job->watch->halted)
        result_warn(job->watch->result, "it stopped before it chose a threshold, so that is 0.5");
    else
        result_set(job->watch->result, "agreement", self.agreement[best]);
    return !self.failed || fail_memory(error);
}
