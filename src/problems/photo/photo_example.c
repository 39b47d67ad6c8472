#include "problems/photo/photo_example.h"

#include "base/buckets.h"
#include "base/numbers.h"
#include "imaging/exposure.h"
#include "problems/photo/label_input.h"

/* For each of `count` sets, the label that most of its items' weight has; -1 if that is none. */
static bool commonest(const uint32_t *set_of, const int32_t *label_of, const float *weight,
                      size_t items, size_t count, uint32_t labels, int32_t *out,
                      settle_error *error) {
    pool scratch = {0};
    float *votes = pool_array(&scratch, float, (size_t)labels + 1);
    buckets sets;
    const bool ok =
        pool_ok(&scratch, error) &&
        (buckets_fill(&sets, &scratch, set_of, NULL, items, count) || fail_memory(error));
    for (size_t set = 0; ok && set < count; set++) {
        const uint32_t *first = sets.item + sets.start[set], *end = sets.item + sets.start[set + 1];
        out[set] = -1;
        for (const uint32_t *item = first; item < end; item++) {
            votes[label_of[*item] + 1] += weight ? weight[*item] : 1;
            out[set] =
                votes[label_of[*item] + 1] > votes[out[set] + 1] ? label_of[*item] : out[set];
        }
        for (const uint32_t *item = first; item < end; item++)
            votes[label_of[*item] + 1] = 0;
    }
    pool_free(&scratch);
    return ok;
}

static bool read_photo(file_source file, image *out, pool *owner, settle_error *error) {
    ndarray array;
    exposure by;
    const bool ok =
        (is_npy(file.path)
             ? npy_read(file, &array, owner, error) && image_from_array(&array, out, owner, error)
             : image_read(file, out, owner, error)) &&
        image_balance(out, error) && photo_check_channels(out, file.path, owner, error) &&
        exposure_find(out, &by, error);
    if (ok)
        image_expose(out, by);
    return ok;
}

bool example_open(example *out, const file_source files[static 2], photo_tools tools,
                  settle_error *error) {
    pool *owner = &out->memory;
    image photo, small;
    label_stack truth;
    if (!read_photo(files[0], &photo, owner, error) ||
        !labels_from_file(files[1], &photo, &truth, owner, error) ||
        !photo_shrink(&photo, &small, owner, error) ||
        !photo_basins(tools, &small, NULL, &out->map, owner, error))
        return false;
    const size_t basins = out->map.basin_count, pixels = small.rows * small.cols;
    out->depth = truth.depth;
    out->labels = truth.count;
    out->of_pixel = pool_array(owner, int32_t, truth.depth * pixels);
    out->of_basin = pool_array(owner, int32_t, truth.depth * basins);
    out->basin_area = pool_array(owner, float, basins);
    for (size_t layer = 0; layer < truth.depth; layer++) {
        label_image shrunk = {small.rows, .cols = small.cols};
        if (!labels_shrink(stack_layer(truth, layer), false, &shrunk, owner, error) ||
            !commonest(out->map.basin_of, shrunk.labels, NULL, pixels, basins, truth.count,
                       out->of_basin + layer * basins, error))
            return false;
        memcpy(out->of_pixel + layer * pixels, shrunk.labels, pixels * sizeof *shrunk.labels);
    }
    for (size_t basin = 0; basin < basins; basin++)
        out->basin_area[basin] = out->map.regions[basin].sums[SUM_AREA];
    return true;
}

bool example_label_regions(const example *own, const uint32_t *region_of, size_t count,
                           int32_t *truth, settle_error *error) {
    const size_t basins = own->map.basin_count;
    for (size_t layer = 0; layer < own->depth; layer++)
        if (!commonest(region_of, own->of_basin + layer * basins, own->basin_area, basins, count,
                       own->labels, truth + layer * count, error))
            return false;
    return true;
}

double example_share_together(const example *own, const int32_t *truth, size_t count, size_t a,
                              size_t b) {
    double together = 0, covered = 0;
    for (const int32_t *row = truth; row < truth + own->depth * count; row += count) {
        covered += row[a] >= 0 && row[b] >= 0;
        together += row[a] >= 0 && row[a] == row[b];
    }
    return covered > 0 ? together / covered : NAN;
}

bool example_label_pairs(example *own, const superpixels *found, float **together,
                         settle_error *error) {
    const region_map *map = &own->map;
    const size_t n = found->count;
    uint32_t *of_basin = pool_array(&own->memory, uint32_t, map->basin_count);
    int32_t *truth = pool_array(&own->memory, int32_t, own->depth * n);
    *together = pool_array(&own->memory, float, size_times(n, n));
    if (!pool_ok(&own->memory, error))
        return false;
    for (size_t i = 0; i < map->rows * map->cols; i++)
        of_basin[map->basin_of[i]] = found->of_pixel[i];
    if (!example_label_regions(own, of_basin, n, truth, error))
        return false;
    for (size_t at = 0; at < n * n; at++)
        (*together)[at] = (float)example_share_together(own, truth, n, at / n, at % n);
    return true;
}

bool example_overlaps(example *own, const superpixels *found, scene *out, pool *owner,
                      settle_error *error) {
    const size_t pixels = own->map.rows * own->map.cols;
    uint32_t *key_of = pool_array(&own->memory, uint32_t, pixels);
    overlap *all = NULL;
    buckets features, labels;
    if (!key_of ||
        !buckets_fill(&features, &own->memory, found->of_pixel, NULL, pixels, found->count))
        return fail_memory(error);
    for (uint32_t layer = 0; layer < own->depth; layer++) {
        for (size_t i = 0; i < pixels; i++)
            key_of[i] = (uint32_t)(own->of_pixel[layer * pixels + i] + 1);
        if (!buckets_fill(&labels, &own->memory, key_of, features.item, pixels,
                          (size_t)own->labels + 1))
            return fail_memory(error);
        for (size_t first = labels.start[1], end = first; first < pixels; first = end) {
            const uint32_t key = key_of[labels.item[first]],
                           feature = found->of_pixel[labels.item[first]];
            while (end < labels.start[key + 1] && found->of_pixel[labels.item[end]] == feature)
                end++;
            if (!pool_grow(owner, all, out->overlap_count + 1))
                return pool_ok(owner, error);
            all[out->overlap_count++] = (overlap){layer, key, feature, (uint32_t)(end - first)};
        }
    }
    out->overlaps = all;
    return true;
}
