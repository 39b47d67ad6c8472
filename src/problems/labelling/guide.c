/* An edge's contrast is the squared difference across it. Its weight falls as exp(-contrast /
 * scale), as in GrabCut (Rother et al. 2004). There the scale is a mean, which air, padding or a
 * few hot pixels can set at will; here it follows what is usual among the edges. */
#include "problems/labelling/guide.h"

#include "base/numbers.h"

#include <float.h>
#include <math.h>

/* These are in units of the usual contrast. */
static const double SCALE = 4;
static const double CAP = 10; /* which Gaussian noise passes on 1 edge in 600 */

guide guide_of_image(const grid_model *grid, const image *whole) {
    return (guide){whole->values + grid_sites_before(grid) * whole->channels, whole->channels,
                   whole->channels, 1};
}

bool guide_of_array(const grid_model *grid, const ndarray *whole, bool channels_first, guide *out,
                    pool *owner, settle_error *error) {
    const size_t all_sites = grid->part.whole * grid_layer_sites(grid), sites = grid_sites(grid),
                 channels = whole->count / all_sites, planes = channels_first ? channels : 1,
                 site_step = channels / planes;
    float *values = pool_array(owner, float, size_times(sites, channels));
    *out = (guide){values, channels, site_step, channels_first ? sites : 1};
    bool ok = pool_ok(owner, error);
    for (size_t plane = 0; ok && plane < planes; plane++)
        ok = ndarray_read_finite(whole, plane * all_sites + grid_sites_before(grid) * site_step,
                                 sites * site_step, values + plane * sites, error);
    return ok;
}

static double difference(guide by, size_t channel, size_t from, size_t to) {
    const float *values = by.values + channel * by.channel_step;
    return (double)values[to * by.site_step] - values[from * by.site_step];
}

/* Noise zigzags along a row on 5 steps in 12. The outlines and lines of a drawing hardly ever do.
 */
static bool is_noisy(guide by, size_t channel, const grid_model *grid) {
    enum { STEPS, ZIGZAGS, COUNTS };
    double counts[COUNTS] = {0};
    for (size_t row = 0; row < grid_own_sites(grid); row += grid->cols) {
        double before = 0, last = 0;
        for (size_t site = row + 1; site < row + grid->cols; site++) {
            const double step = difference(by, channel, site - 1, site);
            counts[STEPS] += step != 0;
            counts[ZIGZAGS] += before * last < 0 && last * step < 0;
            before = last;
            last = step;
        }
    }
    ranks_combine(grid->part.ranks, counts, COUNTS, 0);
    return 10 * counts[ZIGZAGS] > counts[STEPS];
}

/* The mean of the contrasts, when none counts for more than CAP times that mean. It is 0 in a
 * drawing of flat areas, where any change is an edge. In a noisy picture flat areas are padding,
 * and are left out. Newton's method comes down on it from the plain mean, in a few passes. */
static double usual_contrast(guide by, size_t channel, const grid_model *grid) {
    enum { EDGES, CAPPED, REST, SUMS };
    const bool skips_flat = is_noisy(by, channel, grid);
    for (double usual = INFINITY;;) {
        double sums[SUMS] = {0};
        for (edge_run run = {0}; grid_next_own_run(grid, &run);)
            for (size_t i = 0; i < run.count; i++) {
                const double gap = difference(by, channel, run.from + i, run.to + i);
                const bool capped = gap * gap > CAP * usual;
                sums[EDGES] += gap != 0 || !skips_flat;
                sums[CAPPED] += capped;
                sums[REST] += capped ? 0 : gap * gap;
            }
        ranks_combine(grid->part.ranks, sums, SUMS, 0);
        const double next = sums[REST] / fmax(sums[EDGES] - CAP * sums[CAPPED], 1);
        if (next == 0 || next > 0.98 * usual)
            return fmin(next, usual);
        usual = next;
    }
}

bool guide_weigh_edges(guide by, grid_model *grid, double least, pool *scratch,
                       settle_error *error) {
    double *usual = pool_array(scratch, double, by.channels), varying = 0;
    if (!pool_ok(scratch, error))
        return false;
    for (size_t channel = 0; channel < by.channels; channel++) {
        usual[channel] = fmax(usual_contrast(by, channel, grid), DBL_MIN);
        varying += usual[channel] > DBL_MIN;
    }
    const double scale = SCALE * fmax(varying, 1);
    for (edge_run run = {0}; grid_next_run(grid, &run);)
        for (size_t i = 0; i < run.count; i++) {
            double contrast = 0;
            for (size_t channel = 0; channel < by.channels; channel++) {
                const double gap = difference(by, channel, run.from + i, run.to + i);
                contrast += gap * gap / usual[channel];
            }
            grid->edges[run.edge + i] *= (float)(least + (1 - least) * exp(-contrast / scale));
        }
    return true;
}
