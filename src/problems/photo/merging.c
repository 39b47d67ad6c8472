#include "problems/photo/merging.h"

#include "base/numbers.h"

#include <stdlib.h>

static float mean_of(const region *own, size_t sum) {
    return own->sums[sum] / own->sums[SUM_AREA];
}

static float spread_of(const region *own) {
    const float light = mean_of(own, SUM_CHANNELS + LIGHTNESS),
                variance = mean_of(own, SUM_LIGHT_SQUARES) - light * light;
    return variance > 0 ? sqrtf(variance) : 0;
}

static float chi_square(const region *a, const region *b, size_t histogram) {
    const float *ours = a->sums + SUM_BINS + histogram * BINS,
                *theirs = b->sums + SUM_BINS + histogram * BINS;
    const float our_share = 1 / a->sums[SUM_AREA], their_share = 1 / b->sums[SUM_AREA];
    float terms[BINS], sum = 0;
    for (size_t bin = 0; bin < BINS; bin++) {
        const float p = ours[bin] * our_share, q = theirs[bin] * their_share;
        terms[bin] = (p - q) * (p - q) / (p + q + 1e-9F);
    }
    for (size_t bin = 0; bin < BINS; bin++)
        sum += terms[bin];
    return sum / 2;
}

/* The root of the distance between the means of some channels. */
static float channel_gap(const region *a, const region *b, size_t first, size_t end) {
    float squares = 0;
    for (size_t sum = SUM_CHANNELS + first; sum < SUM_CHANNELS + end; sum++)
        squares += (mean_of(a, sum) - mean_of(b, sum)) * (mean_of(a, sum) - mean_of(b, sum));
    return sqrtf(sqrtf(squares));
}

static float *add_region_inputs(const region_map *map, const region *own, float *out) {
    const float side = sqrtf(own->sums[SUM_AREA]);
    *out++ = logf(own->sums[SUM_AREA] / (float)(map->rows * map->cols));
    *out++ = sqrtf(own->sums[SUM_PERIMETER] / side);
    *out++ = own->sums[SUM_FRAME] / (own->sums[SUM_FRAME] + own->sums[SUM_PERIMETER]);
    *out++ = sqrtf(mean_of(own, SUM_RELIEF));
    *out++ = sqrtf(spread_of(own));
    *out++ = mean_of(own, SUM_CHANNELS + LIGHTNESS);
    *out++ = mean_of(own, SUM_CHANNELS + BLOTCH);
    return out;
}

void contrast_inputs(const region_map *map, uint32_t a, uint32_t b, float out[static CONTRASTS]) {
    const bool in_order = map->regions[a].sums[SUM_AREA] <= map->regions[b].sums[SUM_AREA];
    const region *small = &map->regions[in_order ? a : b], *large = &map->regions[in_order ? b : a];
    const float side = sqrtf((float)(map->rows * map->cols));
    *out++ = channel_gap(small, large, LIGHTNESS, GREEN_RED);
    *out++ = channel_gap(small, large, GREEN_RED, BLUE_YELLOW);
    *out++ = channel_gap(small, large, BLUE_YELLOW, GRAIN);
    *out++ = channel_gap(small, large, GRAIN, CHANNELS);
    for (size_t histogram = 0; histogram < HISTOGRAMS; histogram++)
        *out++ = sqrtf(chi_square(small, large, histogram));
    *out++ = sqrtf(fabsf(mean_of(small, SUM_X) - mean_of(large, SUM_X)) / side);
    *out++ = sqrtf(fabsf(mean_of(small, SUM_Y) - mean_of(large, SUM_Y)) / side);
    add_region_inputs(map, large, add_region_inputs(map, small, out));
}

void border_inputs(const region_map *map, const border *own, float out[static BORDER_INPUTS]) {
    const region *a = &map->regions[own->a], *b = &map->regions[own->b];
    const float of_a = own->length / a->sums[SUM_PERIMETER],
                of_b = own->length / b->sums[SUM_PERIMETER];
    contrast_inputs(map, own->a, own->b, out);
    out += CONTRASTS;
    for (size_t cue = 0; cue < CUES; cue++)
        *out++ = sqrtf(own->cues[cue] / own->length);
    *out++ = logf(own->length);
    *out++ = sqrtf(of_a < of_b ? of_a : of_b);
    *out++ = sqrtf(of_a < of_b ? of_b : of_a);
    const float sharpness = (own->cues[0] + 2 * own->cues[1]) / own->length + 1e-3F;
    *out++ = logf(sharpness / (mean_of(a, SUM_RELIEF) + mean_of(b, SUM_RELIEF) + 1e-3F));
    *out =
        logf(sharpness /
             ((own->cues[2 * CUE_KINDS] + 2 * own->cues[2 * CUE_KINDS + 1]) / own->length + 1e-4F));
}

/* Small regions merge first, and alike ones. */
static float default_log_odds(const float *inputs) {
    const size_t smaller_area = CONTRASTS - 14;
    return -(inputs[0] + inputs[1] + inputs[2] + inputs[3]) - 0.1F * inputs[smaller_area];
}

bool classify_borders(region_map *map, pair_classifier *classifier, perceptron by,
                      settle_error *error) {
    pool scratch = {0};
    float *inputs = pool_array(&scratch, float, map->border_count *BORDER_INPUTS),
          *log_odds = pool_array(&scratch, float, map->border_count);
    const border *end = map->borders + map->border_count;
    size_t count = 0;
    bool ok = pool_ok(&scratch, error);
    for (const border *own = map->borders; ok && own < end; own++)
        if (isnan(own->log_odds)) {
            border_inputs(map, own, inputs + count * BORDER_INPUTS);
            log_odds[count] = default_log_odds(inputs + count * BORDER_INPUTS);
            count++;
        }
    ok = ok && (!by.weights || classify_pairs(classifier, by, inputs, count, log_odds, error));
    count = 0;
    for (border *own = map->borders; ok && own < end; own++)
        if (isnan(own->log_odds))
            own->log_odds = log_odds[count++];
    pool_free(&scratch);
    return ok;
}

typedef struct {
    float log_odds;
    uint32_t small, large;
} proposal;

static int likeliest_first(const void *left, const void *right) {
    const proposal *a = left, *b = right;
    return a->log_odds != b->log_odds ? (a->log_odds < b->log_odds) - (a->log_odds > b->log_odds)
                                      : (a->small > b->small) - (a->small < b->small);
}

static bool may_join(const region *a, const region *b) {
    return a->mark < 0 || b->mark < 0 || a->mark == b->mark;
}

/* Each region proposes to join the likeliest of its larger neighbours. */
static void propose(const region_map *map, proposal *best) {
    for (uint32_t r = 0; r < map->count; r++)
        best[r] = (proposal){-INFINITY, r, r};
    for (const border *own = map->borders; own < map->borders + map->border_count; own++) {
        const region *a = &map->regions[own->a], *b = &map->regions[own->b];
        const bool in_order = a->sums[SUM_AREA] <= b->sums[SUM_AREA];
        const proposal one = {own->log_odds, in_order ? own->a : own->b,
                              in_order ? own->b : own->a};
        if (may_join(a, b) && one.log_odds > best[one.small].log_odds)
            best[one.small] = one;
    }
    qsort(best, map->count, sizeof *best, likeliest_first);
}

bool merge_round(region_map *map, uint32_t fewest, uint32_t *into, settle_error *error) {
    const uint32_t many = 500, share = map->count > many ? 3 : 8; /* the last merges matter most */
    pool scratch = {0};
    proposal *best = pool_array(&scratch, proposal, map->count);
    bool *grown = pool_array(&scratch, bool, map->count);
    const bool ok = pool_ok(&scratch, error);
    if (ok)
        propose(map, best);
    for (uint32_t r = 0; r < map->count; r++)
        into[r] = r;
    const size_t wanted =
        size_min(divide_up(map->count, share), map->count - size_min(fewest, map->count));
    for (size_t i = 0; ok && i < wanted && best[i].small != best[i].large; i++) {
        region *small = &map->regions[best[i].small], *large = &map->regions[best[i].large];
        if (grown[best[i].small] || into[best[i].large] != best[i].large || !may_join(small, large))
            continue;
        into[best[i].small] = best[i].large;
        grown[best[i].large] = true;
        large->mark = large->mark < 0 ? small->mark : large->mark;
    }
    pool_free(&scratch);
    return ok && regions_merge(map, into, error);
}
