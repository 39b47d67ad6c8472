/* Grouping the rows of the user's own table, by an interaction learned from tables like it. */
#include "base/buckets.h"
#include "base/dictionary.h"
#include "base/random.h"
#include "io/graphs/learned_file.h"
#include "problems/grouping/feature_table.h"
#include "problems/grouping/matrix_input.h"
#include "solvers/lateral/classifier.h"
#include "solvers/lateral/scene.h"
#include "solvers/lateral/training.h"

enum {
    INPUTS_PER_COLUMN = 3,
    MOST_ROWS = 16384,     /* that are grouped at once, since f is dense */
    EXAMPLES = 200000,     /* pairs of each kind, together and apart, for a table of few columns */
    TRIAL_ROWS = 1000,     /* of a scene, and */
    TRIAL_PAIRS = 4000000, /* of all, that choose the threshold */
};
static const double DRAWS = 2e6;

static const key keys[] = {
    {"file", KEY_PATH,
     .help = "a table or .npy with a row of numbers for each feature; a table's columns name, "
             "group and scene are not among them",
     .required = true},
    {"interaction", KEY_PATH, .help = "a file from settle learn"},
    {"groups", KEY_PATH,
     .help = "for settle learn: an array of each row's group, in place of a column; -1 is none"},
    {"scenes", KEY_PATH,
     .help =
         "an array of each row's scene, in place of a column; only rows of one scene are compared"},
    {"ignore", KEY_NAMES, .help = "columns that are not to be learned from"},
    {0},
};

typedef struct {
    lateral_source source;
    feature_table table;
    learned_interaction learned;
} features;

static void pair_inputs(const feature_table *table, const double *origins, size_t i, size_t j,
                        float *out) {
    const double *ours = table->values + i * table->width,
                 *theirs = table->values + j * table->width;
    for (size_t column = 0; column < table->width; column++) {
        *out++ = (float)(ours[column] - theirs[column]);
        *out++ = (float)fabs(ours[column] - theirs[column]);
        *out++ = (float)((ours[column] + theirs[column]) / 2 - (origins ? origins[column] : 0));
    }
}

/* The chances among some rows, or with none named, all. Each pair is judged both ways round. */
static bool classify_rows(const lateral_job *job, pair_classifier *classifier,
                          const learned_interaction *learned, const uint32_t *rows, size_t n,
                          scene *out, settle_error *error) {
    const feature_table *table = &((const features *)job->model->details)->table;
    const perceptron by = learned->pair;
    const size_t together = divide_up(1 << 14, size_max(n, 1)); /* rows of f in a batch */
    pool scratch = {0};
    float *inputs = pool_array(&scratch, float, together *n *by.inputs);
    *out = (scene){(uint32_t)n, .chance = pool_array(job->owner, float, size_times(n, n))};
    bool ok = pool_ok(&scratch, error) && pool_ok(job->owner, error);
    size_t done = 0;
    for (; ok && done < n && monitor_work_on(job->watch); done += together) {
        const size_t count = size_min(together, n - done);
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < n; j++)
                pair_inputs(table, learned->origins, rows ? rows[done + i] : done + i,
                            rows ? rows[j] : j, inputs + (i * n + j) * by.inputs);
        ok = classify_pairs(classifier, by, inputs, count * n, out->chance + done * n, error);
    }
    for (size_t i = 0; ok && i < n; i++)
        for (size_t j = 0; j < i; j++) {
            float *there = &out->chance[i * n + j], *back = &out->chance[j * n + i];
            *there = *back = i < done ? (float)logistic((*there + *back) / 2) : 0;
        }
    pool_free(&scratch);
    return ok;
}

static bool derive(const lateral_job *job, lateral_model *out, settle_error *error) {
    const features *own = job->model->details;
    pair_classifier *classifier = classifier_new(job->work, own->learned.pair.inputs, error);
    scene pairs;
    if (!classifier ||
        !classify_rows(job, classifier, &own->learned, NULL, own->table.rows, &pairs, error))
        return false;
    out->f = scene_interaction(&pairs, threshold_at(&own->learned, job->model->options),
                               job->model->affinity.layers, pairs.chance);
    const uint32_t *scenes = own->table.scenes;
    for (size_t i = 0, n = own->table.rows; i < n; i++)
        for (size_t j = 0; j < n; j++)
            out->f.value.narrow[i * n + j] *= (float)(scenes[i] == scenes[j]);
    return true;
}

/* The rows by scene, and within a scene by group, with those in none first. */
typedef struct {
    const feature_table *table;
    const double *origins;
    buckets scenes;
    uint32_t *group_start, *group_end; /* by place in that order; a row in none is a group alone */
    double pairs[2];                   /* apart and together, each counted both ways round */
} sorting;

static bool sort_rows(sorting *self, pool *owner, settle_error *error) {
    const feature_table *table = self->table;
    const size_t n = table->rows;
    uint32_t *key_of = pool_array(owner, uint32_t, n);
    self->group_start = pool_array(owner, uint32_t, n);
    self->group_end = pool_array(owner, uint32_t, n);
    buckets groups;
    for (size_t row = 0; key_of && row < n; row++)
        key_of[row] = (uint32_t)(table->groups[row] + 1);
    if (!pool_ok(owner, error) || !buckets_fill(&groups, owner, key_of, NULL, n, n + 1) ||
        !buckets_fill(&self->scenes, owner, table->scenes, groups.item, n, table->scene_count))
        return fail_memory(error);
    const uint32_t *order = self->scenes.item;
    for (uint32_t first = 0, end = 1; first < n; first = end++) {
        const uint32_t own = table->scenes[order[first]];
        while (end < self->scenes.start[own + 1] && key_of[order[first]] &&
               key_of[order[end]] == key_of[order[first]])
            end++;
        for (uint32_t place = first; place < end; place++) {
            self->group_start[place] = first;
            self->group_end[place] = end;
            self->pairs[true] += end - first - 1;
            self->pairs[false] += bucket_size(&self->scenes, own) - (end - first);
        }
    }
    return (self->pairs[true] > 0 && self->pairs[false] > 0) ||
           fail_input(error, "the examples need some rows of a scene in one group, and some apart");
}

/* Draws about `wanted` pairs of one kind, each such pair as likely as any other. */
static void draw_pairs(const sorting *self, bool together, double wanted, uint32_t key,
                       examples *out) {
    const uint32_t *order = self->scenes.item;
    float inputs[INPUTS_PER_COLUMN * MAX_COLUMNS];
    for (uint32_t place = 0, draws = 0; place < self->table->rows; place++) {
        const uint32_t *scene = &self->scenes.start[self->table->scenes[order[place]]];
        /* The partners are a range with a hole in it. */
        const uint32_t first = together ? self->group_start[place] : scene[0],
                       end = together ? self->group_end[place] : scene[1],
                       hole = together ? place : self->group_start[place],
                       hole_size = together ? 1 : self->group_end[place] - hole,
                       partners = end - first - hole_size;
        const double share =
            wanted * partners / self->pairs[together] + random_uniform(key, draws++);
        for (size_t count = (size_t)share; count > 0; count--) {
            const uint32_t other = first + random_below(key, draws++, partners);
            pair_inputs(self->table, self->origins, order[place],
                        order[other < hole ? other : other + hole_size], inputs);
            examples_add(out, inputs, together);
        }
    }
}

static bool choose_threshold(const lateral_job *job, const sorting *rows, learned_interaction *out,
                             settle_error *error) {
    const feature_table *table = rows->table;
    pair_classifier *classifier = classifier_new(job->work, out->pair.inputs, error);
    scene *scenes = pool_array(job->owner, scene, table->scene_count);
    size_t count = 0;
    if (!classifier || !pool_ok(job->owner, error))
        return false;
    for (size_t pairs = 0; count < table->scene_count && pairs < TRIAL_PAIRS; count++) {
        const size_t size = bucket_size(&rows->scenes, count), n = size_min(size, TRIAL_ROWS),
                     start = rows->scenes.start[count];
        uint32_t chosen[TRIAL_ROWS];
        for (size_t i = 0; i < n; i++)
            chosen[i] = rows->scenes.item[start + i * size / n];
        overlap *overlaps = pool_array(job->owner, overlap, n);
        if (!classify_rows(job, classifier, out, chosen, n, &scenes[count], error))
            return false;
        for (uint32_t i = 0; i < n; i++) /* a group goes by its first place */
            overlaps[i] = (overlap){0, rows->group_start[start + i * size / n], i, 1};
        scenes[count].overlaps = overlaps;
        scenes[count].overlap_count = n;
        pairs += n * n;
    }
    return threshold_fit(job, scenes, count, &out->threshold, error);
}

/* A column that lies far from 0 for its spread is measured from its first row, or the perceptron's
 * floats would blur it. NULL if there is none. */
static double *find_origins(const feature_table *table, pool *owner) {
    const double far = 1000;
    double *origins = NULL;
    for (size_t column = 0; column < table->width; column++) {
        const double first = table->values[column];
        double spread = 0;
        for (size_t row = 1; row < table->rows; row++)
            spread = fmax(spread, fabs(table->values[row * table->width + column] - first));
        if (fabs(first) <= far * spread || spread == 0)
            continue;
        origins = origins ? origins : pool_array(owner, double, table->width);
        if (origins)
            origins[column] = first;
    }
    return origins;
}

/* Pairs that belong together may be rare, so it learns from as many of each kind, and the true odds
 * are put back afterwards. */
static bool fit(const lateral_job *job, learned_interaction *out, settle_error *error) {
    const feature_table *table = &((const features *)job->model->details)->table;
    const double wanted = EXAMPLES * fmin(1, 25.0 / (double)table->width);
    double *origins = find_origins(table, job->owner);
    sorting rows = {table, .origins = origins};
    examples pairs = {job->owner, .inputs = INPUTS_PER_COLUMN * table->width};
    *out =
        (learned_interaction){"features", .columns = table->columns, .column_count = table->width,
                              .origins = origins, .origin_count = origins ? table->width : 0};
    if (!sort_rows(&rows, job->owner, error))
        return false;
    for (uint32_t together = 0; together < 2; together++)
        draw_pairs(&rows, together, wanted, random_key(~job->seed, together), &pairs);
    if (!perceptron_fit(job, &pairs, DRAWS * job->effort, &out->pair, error))
        return false;
    out->pair.weights[WEIGHT_COUNT(pairs.inputs) - 1] +=
        (float)log(rows.pairs[true] / rows.pairs[false]);
    result_set(job->watch->result, FIELD_SCENES, table->scene_count);
    return choose_threshold(job, &rows, out, error);
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    features *own = problem_details(model, sizeof *own, error);
    const char *path = input_given(model, "interaction") ? input_name(model, "interaction") : NULL;
    if (!own || (path && !learned_read(input_file(model, "interaction"), &own->learned,
                                       &model->memory, error)))
        return false;
    const size_t width = own->learned.pair.inputs / INPUTS_PER_COLUMN;
    if (path && (!same(own->learned.problem, "features") ||
                 own->learned.pair.inputs % INPUTS_PER_COLUMN || width > MAX_COLUMNS))
        return fail_input(error, "%s: this interaction was not fitted to a table", path);
    if (own->learned.columns && own->learned.column_count != width)
        return fail_input(error, "%s: it names %zu columns, and has weights for %zu", path,
                          own->learned.column_count, width);
    if (own->learned.origins && own->learned.origin_count != width)
        return fail_input(error, "%s: it has %zu origins, and weights for %zu columns", path,
                          own->learned.origin_count, width);
    if (!feature_table_read(model, path ? &own->learned : NULL, &own->table, scratch, error))
        return false;
    if (path && own->table.width != width)
        return fail_input(
            error, "%s: it has %zu columns of numbers, and the interaction was fitted to %zu",
            input_name(model, "file"), own->table.width, width);
    if (path && own->table.rows > MOST_ROWS)
        return fail_input(error, "%s: it has %zu rows, and up to %d can be grouped at once",
                          input_name(model, "file"), own->table.rows, MOST_ROWS);
    own->source = (lateral_source){path ? derive : NULL, own->table.groups ? fit : NULL};
    model->lateral = &own->source;
    model->affinity.features = (uint32_t)own->table.rows;
    return true;
}

/* f is zero between scenes, so that each may use all the layers. Here they get their own numbers.
 */
static bool part_scenes(const feature_table *table, settle_result *result, settle_error *error) {
    pool scratch = {0};
    dictionary groups = {.owner = &scratch};
    int32_t *labels = result_data(result, ARRAY_LABELS);
    for (size_t row = 0; row < table->rows; row++) {
        const uint32_t both[] = {table->scenes[row], (uint32_t)labels[row]};
        labels[row] = labels[row] < 0 ? -1 : (int32_t)dictionary_add(&groups, both, sizeof both);
    }
    result_set(result, FIELD_GROUPS, (double)groups.count);
    const bool ok = pool_ok(&scratch, error);
    pool_free(&scratch);
    return ok;
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    const feature_table *table = &((const features *)model->details)->table;
    if (!result_data(result, ARRAY_LABELS))
        return true; /* it has learned */
    if (!part_scenes(table, result, error))
        return false;
    matrix_input_list(&(matrix_file){.size = table->rows, .names = table->names}, "group", result);
    return pool_ok(&result->memory, error);
}

const problem_kind features_problem = {"features",
                                       "grouping the rows of a table by a learned interaction",
                                       (const key *const[]){keys, lateral_keys, text_keys, NULL},
                                       .model = MODEL_INTERACTION,
                                       .load = load,
                                       .finish = finish};
