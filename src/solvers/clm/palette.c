#include "solvers/clm/palette.h"

#include "base/heap.h"
#include "base/numbers.h"
#include "base/random.h"

#include <math.h>

enum { SAMPLE = 1 << 16 }; /* points that the boxes are fitted to */

typedef struct {
    uint32_t first, end; /* in the sample */
    uint32_t channel;
    float cut;
    uint32_t children; /* the first of two; 0 in a leaf */
    uint32_t colour;
} box;

/* Picks the channel of most variance and its mean as the cut; returns the scatter along it. */
static double measure_box(box *node, const float *points, size_t channels, const uint32_t *sample) {
    double widest = 0;
    for (uint32_t c = 0; c < channels; c++) {
        const double origin = points[sample[node->first] * channels + c],
                     count = node->end - node->first;
        double sum = 0, squares = 0;
        for (uint32_t i = node->first; i < node->end; i++) {
            const double gap = points[sample[i] * channels + c] - origin;
            sum += gap;
            squares += gap * gap;
        }
        const double scatter = squares - sum * sum / count;
        if (scatter <= widest)
            continue;
        widest = scatter;
        node->channel = c;
        node->cut = (float)(origin + sum / count);
    }
    return widest;
}

static uint32_t divide(const box *node, const float *points, size_t channels, uint32_t *sample) {
    uint32_t middle = node->first;
    for (uint32_t i = node->first; i < node->end; i++) {
        const uint32_t point = sample[i];
        if (points[point * channels + node->channel] >= node->cut)
            continue;
        sample[i] = sample[middle];
        sample[middle++] = point;
    }
    return middle;
}

static size_t grow_tree(box *boxes, heap *queue, const float *points, size_t channels,
                        uint32_t *sample, size_t most) {
    uint32_t count = 1;
    heap_set(queue, 0, measure_box(boxes, points, channels, sample));
    while (count + 1 < 2 * most && queue->priority[queue->item[0]] > 1e-9) {
        box *parent = &boxes[queue->item[0]];
        heap_set(queue, queue->item[0], 0);
        const uint32_t middle = divide(parent, points, channels, sample);
        if (middle == parent->first || middle == parent->end)
            continue;
        parent->children = count;
        boxes[count] = (box){.first = parent->first, .end = middle};
        boxes[count + 1] = (box){.first = middle, .end = parent->end};
        for (int child = 0; child < 2; child++, count++)
            heap_set(queue, count, measure_box(&boxes[count], points, channels, sample));
    }
    uint32_t leaves = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!boxes[i].children)
            boxes[i].colour = leaves++;
    return leaves;
}

bool palette_build(palette *out, pool *owner, const float *points, size_t count, size_t channels,
                   size_t most, settle_error *error) {
    pool scratch = {0};
    heap queue;
    const uint32_t sampled = (uint32_t)size_min(count, SAMPLE);
    uint32_t *sample = pool_array(&scratch, uint32_t, sampled);
    box *boxes = pool_array(&scratch, box, 2 * most);
    double *sums = pool_array(&scratch, double, size_times(most, channels + 1));
    heap_init(&queue, &scratch, 2 * most);
    *out = (palette){0, pool_array(owner, float, size_times(most, channels)),
                     pool_array(owner, uint32_t, count)};
    const bool ok = pool_ok(&scratch, error) && pool_ok(owner, error);
    if (ok) {
        for (uint32_t i = 0; i < sampled; i++)
            sample[i] = sampled == count ? i : random_below(0, i, count);
        boxes[0].end = sampled;
        out->count = grow_tree(boxes, &queue, points, channels, sample, most);
    }
    for (size_t i = 0; ok && i < count; i++) {
        const float *point = points + i * channels;
        const box *node = boxes;
        while (node->children)
            node = &boxes[node->children + (point[node->channel] >= node->cut)];
        out->colour_of[i] = node->colour;
        double *sum = sums + node->colour * (channels + 1);
        for (size_t c = 0; c < channels; c++)
            sum[c] += point[c];
        sum[channels] += 1;
    }
    for (size_t i = 0; i < out->count; i++)
        for (size_t c = 0; c < channels; c++)
            out->colours[i * channels + c] =
                (float)(sums[i * (channels + 1) + c] / sums[i * (channels + 1) + channels]);
    pool_free(&scratch);
    return ok;
}

size_t gaussian_factor(const float *points, size_t count, size_t channels, size_t most,
                       double tolerance, float *factor, double *left) {
    for (size_t rank = 0;; rank++) {
        size_t pivot = 0;
        *left = 0;
        for (size_t i = 0; i < count; i++) {
            const double missing = 1 - dot_product(factor + i * most, factor + i * most, rank);
            pivot = missing > *left ? i : pivot;
            *left = fmax(*left, missing);
        }
        if (*left <= tolerance || rank == most)
            return rank;
        for (size_t i = 0; i < count; i++) {
            double distance = 0;
            for (size_t c = 0; c < channels; c++) {
                const double gap = points[i * channels + c] - points[pivot * channels + c];
                distance += gap * gap;
            }
            factor[i * most + rank] =
                (float)((exp(-distance / 2) -
                         dot_product(factor + i * most, factor + pivot * most, rank)) /
                        sqrt(*left));
        }
    }
}
