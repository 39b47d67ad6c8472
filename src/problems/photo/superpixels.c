#include "problems/photo/superpixels.h"

#include "base/numbers.h"
#include "problems/photo/scribbles.h"

/* A pair's inputs, after its contrasts. */
enum {
    BORDER_ODDS = CONTRASTS, /* NEVER if they do not touch */
    BORDER_LENGTH,
    PATH_ODDS,    /* the lowest on the best path between them */
    PATH_COST,    /* the least sum of -ln(chance) */
    JOIN_ODDS,    /* of the merge that joined them */
    WORST_ODDS,   /* of any merge up to that one which either took part in */
    JOIN_SMALLER, /* the areas that it joined */
    JOIN_LARGER,
    JOIN_ROUND, /* the regions that there were */
};

static const float NEVER = -6;   /* log odds */
static const float REACH = 0.2F; /* of a superpixel's say, over the side of the picture */

bool photo_tools_open(photo_tools *out, workspace *work, settle_error *error) {
    out->filters = cue_filters_new(work, error);
    out->classifier =
        out->filters ? classifier_new(work, size_max(BORDER_INPUTS, PAIR_INPUTS), error) : NULL;
    return out->classifier != NULL;
}

bool photo_basins(photo_tools tools, const image *photo, const int32_t *marks, region_map *out,
                  pool *owner, settle_error *error) {
    pixel_cues pixels;
    if (!pixel_cues_begin(tools.filters, photo, &pixels, error))
        return false;
    const bool ok = regions_find(&pixels, marks, out, owner, error);
    pixel_cues_end(tools.filters, &pixels);
    return ok;
}

static float *inputs_of(const superpixels *own, size_t i, size_t j) {
    return own->inputs + pair_index(i, j) * PAIR_INPUTS;
}

/* Floyd and Warshall's, for both kinds of best path. */
static void find_paths(size_t n, float *restrict odds, float *restrict cost) {
    for (size_t via = 0; via < n; via++)
        for (size_t i = 0; i < n; i++) {
            const float odds_there = odds[i * n + via], cost_there = cost[i * n + via];
            for (size_t j = 0; i != via && j < n; j++) {
                const float lowest =
                                odds_there < odds[via * n + j] ? odds_there : odds[via * n + j],
                            sum = cost_there + cost[via * n + j];
                odds[i * n + j] = lowest > odds[i * n + j] ? lowest : odds[i * n + j];
                cost[i * n + j] = sum < cost[i * n + j] ? sum : cost[i * n + j];
            }
        }
}

/* Distant pairs say less, and are so many that they would outvote a border. */
static float weight_of(const region_map *map, const region *a, const region *b) {
    const float pixels = (float)(map->rows * map->cols), *ours = a->sums, *theirs = b->sums,
                distance = hypotf(ours[SUM_X] / ours[SUM_AREA] - theirs[SUM_X] / theirs[SUM_AREA],
                                  ours[SUM_Y] / ours[SUM_AREA] - theirs[SUM_Y] / theirs[SUM_AREA]);
    return sqrtf(ours[SUM_AREA] * theirs[SUM_AREA]) / pixels *
           expf(-distance / (REACH * sqrtf(pixels)));
}

static bool describe_pairs(const region_map *map, superpixels *own, pool *scratch,
                           settle_error *error) {
    const size_t n = own->count;
    float *odds = pool_array(scratch, float, size_times(n, n)),
          *cost = pool_array(scratch, float, size_times(n, n));
    if (!pool_ok(scratch, error))
        return false;
    for (size_t at = 0; at < n * n; at++) {
        odds[at] = NEVER;
        cost[at] = INFINITY;
    }
    for (size_t pair = 0; pair < pair_index(n, 0); pair++) {
        float *inputs = own->inputs + pair * PAIR_INPUTS;
        inputs[BORDER_ODDS] = inputs[JOIN_ODDS] = inputs[WORST_ODDS] = NEVER;
    }
    for (const border *each = map->borders; each < map->borders + map->border_count; each++) {
        const size_t there = each->a * n + each->b, back = each->b * n + each->a;
        odds[there] = odds[back] = fmaxf(each->log_odds, NEVER);
        cost[there] = cost[back] = (float)log_add(0, -odds[there]);
        inputs_of(own, each->a, each->b)[BORDER_ODDS] = odds[there];
        inputs_of(own, each->a, each->b)[BORDER_LENGTH] = log1pf(each->length);
    }
    find_paths(n, odds, cost);
    for (uint32_t i = 0; i < n; i++)
        for (uint32_t j = 0; j < i; j++) {
            contrast_inputs(map, i, j, inputs_of(own, i, j));
            inputs_of(own, i, j)[PATH_ODDS] = odds[i * n + j];
            inputs_of(own, i, j)[PATH_COST] = sqrtf(cost[i * n + j]);
            own->weight[i * n + j] = own->weight[j * n + i] =
                weight_of(map, &map->regions[i], &map->regions[j]);
        }
    return true;
}

/* The superpixels, as the rounds merge them further. */
typedef struct {
    uint32_t *region_of; /* by superpixel */
    float *worst;        /* the same: the lowest log odds of a merge that it has been in */
    float *area, *odds;  /* before a round: by region, and by pair of regions */
    uint32_t *into;
} merge_history;

static void save_before_round(const region_map *map, merge_history *past) {
    for (size_t pair = 0; pair < pair_index(map->count, 0); pair++)
        past->odds[pair] = NAN;
    for (const border *each = map->borders; each < map->borders + map->border_count; each++)
        past->odds[pair_index(each->a, each->b)] = fmaxf(each->log_odds, NEVER);
    for (size_t r = 0; r < map->count; r++)
        past->area[r] = logf(map->regions[r].sums[SUM_AREA] / (float)(map->rows * map->cols));
}

/* The lowest, over the regions that have become one with `r`, of their best border within it. */
static float odds_of_merge(const merge_history *past, uint32_t regions, uint32_t r) {
    float best = -INFINITY;
    for (uint32_t other = 0; other < regions; other++)
        if (other != r && past->into[other] == past->into[r])
            best = fmaxf(best, past->odds[pair_index(r, other)]);
    return best == -INFINITY ? INFINITY : best;
}

static void record_round(superpixels *own, merge_history *past, uint32_t regions,
                         float *merge_odds) {
    for (uint32_t r = 0; r < regions; r++)
        merge_odds[r] = odds_of_merge(past, regions, r);
    for (size_t i = 0; i < own->count; i++)
        past->worst[i] = fminf(past->worst[i], merge_odds[past->region_of[i]]);
    for (size_t i = 0; i < own->count; i++)
        for (size_t j = 0; j < i; j++) {
            const uint32_t a = past->region_of[i], b = past->region_of[j];
            if (a == b || past->into[a] != past->into[b])
                continue;
            float *inputs = inputs_of(own, i, j);
            inputs[JOIN_ODDS] = fminf(merge_odds[a], merge_odds[b]);
            inputs[WORST_ODDS] = fminf(past->worst[i], past->worst[j]);
            inputs[JOIN_SMALLER] = fminf(past->area[a], past->area[b]);
            inputs[JOIN_LARGER] = fmaxf(past->area[a], past->area[b]);
            inputs[JOIN_ROUND] = logf((float)regions);
        }
    for (size_t i = 0; i < own->count; i++)
        past->region_of[i] = past->into[past->region_of[i]];
}

static bool merge_on(photo_tools tools, perceptron by, region_map *map, superpixels *own,
                     pool *scratch, settle_error *error) {
    const size_t n = own->count;
    merge_history past = {pool_array(scratch, uint32_t, n), pool_array(scratch, float, n),
                          pool_array(scratch, float, n),
                          pool_array(scratch, float, pair_index(n, 0)),
                          pool_array(scratch, uint32_t, n)};
    float *merge_odds = pool_array(scratch, float, n);
    if (!pool_ok(scratch, error))
        return false;
    for (uint32_t i = 0; i < n; i++) {
        past.region_of[i] = i;
        past.worst[i] = INFINITY;
    }
    for (uint32_t before = 0; map->count != before;) {
        before = map->count;
        save_before_round(map, &past);
        if (!merge_round(map, 1, past.into, error) ||
            !classify_borders(map, tools.classifier, by, error))
            return false;
        record_round(own, &past, before, merge_odds);
    }
    return true;
}

static bool copy_regions(const region_map *map, superpixels *out, pool *owner,
                         settle_error *error) {
    const size_t n = map->count, pixels = map->rows * map->cols;
    *out = (superpixels){map->count, pool_array(owner, uint32_t, pixels),
                         pool_array(owner, int32_t, n), pool_array(owner, float, size_times(n, n)),
                         pool_array(owner, float, pair_index(n, 0) * PAIR_INPUTS)};
    if (!pool_ok(owner, error))
        return false;
    for (size_t i = 0; i < pixels; i++)
        out->of_pixel[i] = map->region_of[map->basin_of[i]];
    for (size_t i = 0; i < n; i++)
        out->marks[i] = map->regions[i].mark;
    return true;
}

bool superpixels_find(photo_tools tools, const learned_interaction *learned, region_map *map,
                      superpixels *out, pool *owner, settle_error *error) {
    const perceptron by = learned->border;
    const uint32_t wanted =
        learned->superpixels ? (uint32_t)learned->superpixels : USUAL_SUPERPIXELS;
    pool scratch = {0};
    uint32_t *into = pool_array(&scratch, uint32_t, map->count);
    bool ok = pool_ok(&scratch, error) && classify_borders(map, tools.classifier, by, error) &&
              scribbles_connect(map, error);
    for (uint32_t before = 0; ok && map->count != before;) {
        before = map->count;
        ok = merge_round(map, wanted, into, error) &&
             classify_borders(map, tools.classifier, by, error);
    }
    ok = ok &&
         (map->count <= MOST_STROKES ||
          fail_input(error, "the scribbles cut the picture into %u pieces, and the limit is %d",
                     map->count, MOST_STROKES)) &&
         copy_regions(map, out, owner, error) && describe_pairs(map, out, &scratch, error) &&
         merge_on(tools, by, map, out, &scratch, error);
    pool_free(&scratch);
    return ok;
}

bool superpixels_classify(photo_tools tools, perceptron by, const superpixels *from, scene *out,
                          pool *owner, settle_error *error) {
    const size_t n = from->count;
    float *log_odds = pool_array(owner, float, pair_index(n, 0));
    *out = (scene){from->count, pool_array(owner, float, size_times(n, n)), .weight = from->weight};
    if (!pool_ok(owner, error) ||
        !classify_pairs(tools.classifier, by, from->inputs, pair_index(n, 0), log_odds, error))
        return false;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            out->chance[i * n + j] = out->chance[j * n + i] =
                (float)logistic(log_odds[pair_index(i, j)]);
    return true;
}
