/* The borders that a perceptron meets depend on the merges that it makes. So it is fitted in
 * passes, each on the borders that all earlier ones met (Ross, Gordon and Bagnell 2011). Then come
 * the pairs of superpixels, and last the threshold. */
#include "problems/photo/photo_learning.h"

#include "base/buckets.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/random.h"
#include "imaging/exposure.h"
#include "io/text/headings.h"
#include "problems/photo/label_input.h"
#include "problems/photo/superpixels.h"
#include "solvers/lateral/training.h"

enum {
    BORDER_PASSES = 3,
    MOST_EXAMPLES = 400000, /* of a pass */
    MOST_SCENES = 200,      /* that choose the threshold, at the usual number of superpixels */
};
static const double MOST_DRAWS = 3e6, DRAWS_OF_EACH = 30;

/* A photograph, with what people made of it. */
typedef struct {
    pool memory;
    region_map map;
    size_t depth;      /* labellings */
    uint32_t labels;   /* each is below this */
    int32_t *of_pixel; /* depth x pixels of the map */
    int32_t *of_basin; /* depth x basins: the commonest label */
    float *basin_area;
} example;

typedef struct {
    const lateral_job *job;
    photo_list photos;
    photo_tools tools;
    learned_interaction *out;
    examples borders, pairs;
    uint32_t draws;
    double pieces; /* connected ones in a labelling: the mean over the photographs */
    scene *scenes;
    size_t scene_count;
} training_set;

/* Headings say which columns hold the photographs and the labels; without any, they are in that
 * order. */
static bool find_columns(table *in, size_t columns[static 2], pool *scratch, settle_error *error) {
    static const char *const photos[] = {"photo", "photograph", "picture", "image", "file", NULL},
                             *const labels[] = {"labels", "label",   "mask",
                                                "truth",  "regions", NULL};
    headings all = {0};
    const bool has_rows = headings_of_first_row(*in, &all, scratch);
    const size_t named[] = {heading_find(&all, 0, photos), heading_find(&all, 0, labels)};
    const bool both = named[0] != NO_COLUMN && named[1] != NO_COLUMN,
               swapped = named[0] == 1 || named[1] == 0;
    columns[0] = both ? named[0] : swapped;
    columns[1] = both ? named[1] : !swapped;
    if (!has_rows)
        return true;
    if (both || !memchr(all.of[0].begin, '.', cell_length(all.of[0])))
        *in = all.body;
    return both || all.count == 2 ||
           fail_input(error,
                      "%s: it has %zu columns, and needs two, or the headings photo and labels",
                      in->file.path, all.count);
}

bool photo_list_read(const char *path, photo_list *out, settle_model *model, settle_error *error) {
    pool *owner = &model->memory;
    const char *directory = path_absolute(owner, NULL, path_directory(owner, path));
    size_t columns[2];
    table in;
    if (!table_open(&in, owner, (text_source){path, model->encoding}, &model->warnings, error) ||
        !find_columns(&in, columns, owner, error))
        return false;
    while (table_next(&in) && pool_grow(owner, out->paths, out->count + 1)) {
        for (size_t column = 0; column < 2; column++) {
            text name = {.owner = owner};
            cell_text(table_cell(&in, columns[column]), &name);
            if (name.length == 0)
                return table_fail(&in,
                                  "a row names a photograph and its labels, and this lacks one");
            const char *file = out->paths[out->count][column] =
                path_absolute(owner, directory, text_string(&name));
            if (file && file_unreadable(file))
                return table_fail(&in, "%s: %s", file, file_unreadable(file));
        }
        out->count++;
    }
    return pool_ok(owner, error) &&
           (out->count > 0 || fail_input(error, "%s: it lists no photographs", path));
}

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

static bool read_photo(const char *path, image *out, pool *owner, settle_error *error) {
    ndarray array;
    exposure by;
    const bool ok = (is_npy(path) ? npy_read(path, &array, owner, error) &&
                                        image_from_array(&array, out, owner, error)
                                  : image_read(path, out, owner, error)) &&
                    image_balance(out, error) && survey_colours(out, path, owner, error) &&
                    exposure_find(out, &by, error);
    if (ok)
        image_expose(out, by);
    return ok;
}

static bool open_example(const training_set *self, size_t index, example *out,
                         settle_error *error) {
    pool *owner = &out->memory;
    image photo, small;
    label_stack truth;
    if (!read_photo(self->photos.paths[index][0], &photo, owner, error) ||
        !labels_from_file(self->photos.paths[index][1], &photo, &truth, owner, error) ||
        !survey_shrink(&photo, &small, owner, error) ||
        !photo_basins(self->tools, &small, NULL, &out->map, owner, error))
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

/* Into `truth`, depth x count, for regions that are made of basins. */
static bool label_regions(const example *own, const uint32_t *region_of, size_t count,
                          int32_t *truth, settle_error *error) {
    const size_t basins = own->map.basin_count;
    for (size_t layer = 0; layer < own->depth; layer++)
        if (!commonest(region_of, own->of_basin + layer * basins, own->basin_area, basins, count,
                       own->labels, truth + layer * count, error))
            return false;
    return true;
}

/* Of the labellings that cover both; NaN if none does. */
static double share_together(const example *own, const int32_t *truth, size_t count, size_t a,
                             size_t b) {
    double together = 0, covered = 0;
    for (const int32_t *row = truth; row < truth + own->depth * count; row += count) {
        covered += row[a] >= 0 && row[b] >= 0;
        together += row[a] >= 0 && row[a] == row[b];
    }
    return covered > 0 ? together / covered : NAN;
}

/* How many copies to keep of an example that is worth this many. */
static size_t copies_of(training_set *self, double worth) {
    return (size_t)(worth + random_uniform(random_key(self->job->seed, 0), self->draws++));
}

/* A mistake costs more between large regions, so their borders are kept more often. */
static bool study_borders(training_set *self, example *own, settle_error *error) {
    region_map *map = &own->map;
    const double keenness = fmin(10, 1000.0 / (double)self->photos.count);
    uint32_t *into = pool_array(&own->memory, uint32_t, map->count);
    int32_t *truth = pool_array(&own->memory, int32_t, own->depth * map->count);
    bool ok = pool_ok(&own->memory, error);
    for (uint32_t before = 0; ok && map->count != before;) {
        before = map->count;
        ok = label_regions(own, map->region_of, map->count, truth, error);
        for (const border *each = map->borders; ok && each < map->borders + map->border_count;
             each++) {
            const double area = fminf(map->regions[each->a].sums[SUM_AREA],
                                      map->regions[each->b].sums[SUM_AREA]),
                         together = share_together(own, truth, map->count, each->a, each->b);
            float inputs[BORDER_INPUTS];
            if (!isnan(each->log_odds) || isnan(together) ||
                !copies_of(self, keenness * sqrt(area / (double)(map->rows * map->cols))))
                continue;
            border_inputs(map, each, inputs);
            examples_add(&self->borders, inputs, together);
        }
        ok = ok && classify_borders(map, self->tools.classifier, self->out->border, error) &&
             merge_round(map, 1, into, error);
    }
    return ok;
}

/* Spoils the example's labels of pixels. */
static bool count_pieces(training_set *self, example *own, settle_error *error) {
    const region_map *map = &own->map;
    for (size_t layer = 0; layer < own->depth; layer++) {
        const label_image labels = {map->rows, map->cols,
                                    own->of_pixel + layer * map->rows * map->cols};
        uint32_t count = 0;
        if (!labels_split(labels, &count, error))
            return false;
        self->pieces += count / (double)(own->depth * self->photos.count);
    }
    return true;
}

static bool study_first(training_set *self, example *own, settle_error *error) {
    return count_pieces(self, own, error) && study_borders(self, own, error);
}

/* `together` is count x count, with NaN where it is not known. */
static bool label_pairs(example *own, const superpixels *found, float **together,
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
    if (!label_regions(own, of_basin, n, truth, error))
        return false;
    for (size_t at = 0; at < n * n; at++)
        (*together)[at] = (float)share_together(own, truth, n, at / n, at % n);
    return true;
}

static bool study_pairs(training_set *self, example *own, settle_error *error) {
    superpixels found;
    float *together = NULL;
    if (!superpixels_find(self->tools, self->out, &own->map, &found, &own->memory, error) ||
        !label_pairs(own, &found, &together, error))
        return false;
    const size_t n = found.count;
    const double wanted =
        fmin(MOST_EXAMPLES / (double)self->photos.count, (double)pair_index(n, 0));
    double total = 0;
    for (size_t at = 0; at < n * n; at++)
        total += sqrtf(found.weight[at]) / 2;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            for (size_t copy = copies_of(self, wanted * sqrtf(found.weight[i * n + j]) / total);
                 copy > 0 && !isnan(together[i * n + j]); copy--)
                examples_add(&self->pairs, found.inputs + pair_index(i, j) * PAIR_INPUTS,
                             together[i * n + j]);
    return true;
}

static bool *touching(const region_map *map, const superpixels *found, pool *owner) {
    const size_t n = found->count;
    bool *touch = pool_array(owner, bool, size_times(n, n));
    for (size_t y = 0; touch && y < map->rows; y++)
        for (size_t x = 0; x < map->cols; x++) {
            const uint32_t *at = found->of_pixel + y * map->cols + x;
            const size_t own = *at, left = x ? at[-1] : own, above = y ? *(at - map->cols) : own;
            touch[own * n + left] = touch[left * n + own] = true;
            touch[own * n + above] = touch[above * n + own] = true;
        }
    return touch;
}

/* Each pixel counts by its own label, so that what a superpixel swallows counts as lost. */
static bool find_overlaps(example *own, const superpixels *found, scene *out, pool *owner,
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

static bool keep_scene(training_set *self, example *own, settle_error *error) {
    pool *owner = self->job->owner;
    scene *kept = &self->scenes[self->scene_count];
    superpixels found;
    if (!superpixels_find(self->tools, self->out, &own->map, &found, &own->memory, error))
        return false;
    found.weight =
        pool_copy(owner, found.weight, size_times(found.count, found.count), sizeof *found.weight);
    if (!superpixels_classify(self->tools, self->out->pair, &found, kept, owner, error) ||
        !find_overlaps(own, &found, kept, owner, error))
        return false;
    kept->touch = touching(&own->map, &found, owner);
    self->scene_count += kept->overlap_count > 0;
    return pool_ok(owner, error);
}

/* Of up to `most` photographs, evenly spread. */
static bool go_through(training_set *self, bool (*study)(training_set *, example *, settle_error *),
                       size_t most, settle_error *error) {
    const size_t count = size_min(most, self->photos.count);
    bool ok = true;
    for (size_t i = 0; ok && i < count && monitor_work_on(self->job->watch); i++) {
        example own = {0};
        ok = open_example(self, i * self->photos.count / count, &own, error) &&
             study(self, &own, error);
        pool_free(&own.memory);
    }
    return ok;
}

/* Unless the monitor has halted. */
static bool fit(const training_set *self, const examples *all, double share, perceptron *out,
                settle_error *error) {
    const double draws =
        fmin(DRAWS_OF_EACH * (double)all->count, MOST_DRAWS) * share * self->job->effort;
    return self->job->watch->halted || perceptron_fit(self->job, all, draws, out, error);
}

bool photo_fit(const lateral_job *job, photo_list photos, learned_interaction *out,
               settle_error *error) {
    training_set self = {job,
                         photos,
                         .out = out,
                         .borders = {job->owner, .inputs = BORDER_INPUTS},
                         .pairs = {job->owner, .inputs = PAIR_INPUTS},
                         .scenes = pool_array(job->owner, scene, MOST_SCENES)};
    out->problem = "photo";
    out->stretch = true;
    if (!pool_ok(job->owner, error) || !photo_tools_open(&self.tools, job->work, error))
        return false;
    for (size_t pass = 1; pass <= BORDER_PASSES; pass++)
        if (!go_through(&self, pass == 1 ? study_first : study_borders, SIZE_MAX, error) ||
            !fit(&self, &self.borders, pass < BORDER_PASSES ? 0.25 : 1, &out->border, error))
            return false;
    out->superpixels =
        size_min(size_max((size_t)(2 * self.pieces), USUAL_SUPERPIXELS), MOST_SUPERPIXELS);
    const size_t scenes =
        (size_t)ceil(MOST_SCENES * pow(USUAL_SUPERPIXELS / (double)out->superpixels, 2));
    result_set(job->watch->result, FIELD_SCENES, (double)photos.count);
    return go_through(&self, study_pairs, SIZE_MAX, error) &&
           fit(&self, &self.pairs, 0.5, &out->pair, error) &&
           go_through(&self, keep_scene, scenes, error) &&
           threshold_fit(job, self.scenes, self.scene_count, &out->threshold, error);
}
