/* Grouping by the user's own affinities: a signed network, a correlation matrix, a learned one. */
#include "base/buckets.h"
#include "base/dictionary.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "imaging/picture.h"
#include "problems/graph_input.h"

#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { PICTURE_SIDE = 400 };

static const key keys[] = {
    {"file", KEY_PATH, .help = "a .npy, .mtx or .csv matrix, or an edge list", .required = true},
    {"format", KEY_CHOICE, "auto", "what the file holds; auto goes by its extension and its shape",
     .choices = "auto|matrix|edges|mtx|npy"},
    {"columns", KEY_LIST | KEY_INTEGER,
     .help = "of an edge list, from 0: its two nodes, and its weight if it has one", .max = 1e6},
    {"scale", KEY_NUMBER, "1", "f = scale x entry + offset", .min = -1e12, .max = 1e12},
    {"offset", KEY_NUMBER | KEY_CHOICE, "0", "mean centres f on zero", .min = -1e12, .max = 1e12,
     .choices = "mean"},
    {0},
};

static bool read_array(settle_model *model, matrix_file *out, pool *scratch, settle_error *error) {
    ndarray array;
    if (!input_array(model, "file", &array, scratch, error))
        return false;
    if (array.rank != 2 || array.shape[0] != array.shape[1] || array.count == 0 ||
        array.shape[0] > MAX_DENSE)
        return fail_input(error,
                          "%s: it is %s, and must be square, with 1 to %d rows; if it lists edges, "
                          "set problem.format to \"edges\"",
                          array.name, ndarray_shape(&array).text, MAX_DENSE);
    out->size = array.shape[0];
    out->dense = pool_array(out->owner, float, array.count);
    if (!pool_ok(out->owner, error))
        return false;
    ndarray_to_floats(&array, out->dense);
    for (size_t i = 0; i < array.count; i++)
        if (!(fabsf(out->dense[i]) <= MAX_MAGNITUDE))
            return ndarray_check_finite(&array, error);
    return true;
}

static bool read_any(settle_model *model, matrix_file *out, pool *scratch, settle_error *error) {
    const settle_options *options = model->options;
    const option_value *given = option_get(options, "columns");
    const char *path = input_name(model, "file"), *format = option_text(options, "format");
    edge_columns columns = {.count = given->count};
    if (given->type && given->count != 2 && given->count != 3)
        return fail_input(error, "problem.columns must name two columns, or three");
    for (size_t i = 0; i < columns.count; i++)
        columns.at[i] = (size_t)given->list[i];
    if (same(format, "edges") || columns.count)
        return input_edges(model, "file", columns, out, scratch, error);
    if (same(format, "npy") || input_is_array(model, "file"))
        return read_array(model, out, scratch, error);
    if (same(format, "mtx") || path_has_extension(path, ".mtx") || path_has_extension(path, ".mm"))
        return matrix_market_read(path, out, error);
    return matrix_table_read(path, same(format, "matrix") ? TABLE_MATRIX : TABLE_UNKNOWN, columns,
                             out, error);
}

/* A name less its case, its final full stop, and the ways of spelling one letter or one number. */
static void fold(const char *name, text *out) {
    double number = 0;
    out->length = 0;
    if (number_parse(name, name + strlen(name), &number) && fabs(number) < 0x1p53) {
        text_append(out, &number, sizeof number);
        return;
    }
    const utf8proc_option_t how = UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                                  UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    utf8proc_uint8_t *mapped = NULL;
    utf8proc_map((const utf8proc_uint8_t *)name, 0, &mapped, how);
    const char *plain = mapped ? (const char *)mapped : name;
    text_append(out, plain, strlen(plain) - ends_with_any_case(plain, "."));
    free(mapped);
}

/* "Anna", "anna" and "Anna." are three nodes, and seldom meant to be. */
static bool warn_of_lookalikes(settle_model *model, const matrix_file *file, pool *scratch,
                               settle_error *error) {
    dictionary seen = {.owner = scratch};
    text folded = {.owner = scratch};
    for (size_t i = 0; file->names && i < file->size && seen.count == i; i++) {
        fold(file->names[i], &folded);
        const uint32_t first = dictionary_add(&seen, text_string(&folded), folded.length);
        if (first < i)
            warning_add(&model->warnings,
                        "\"%.80s\" and \"%.80s\" look alike, and are taken as different nodes",
                        file->names[first], file->names[i]);
    }
    return pool_ok(scratch, error);
}

static bool has_vanished(const interaction *f) {
    bool any_entry = false;
    for (size_t i = 0; i < f->features; i++) {
        const listed_row row = interaction_listed(f, i);
        for (size_t at = 0; at < row.count; at++) {
            if (fabsf(row.value[at]) >= 1e-30F)
                return false;
            any_entry |= listed_column(row, at) != i;
        }
    }
    return any_entry;
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    const settle_options *options = model->options;
    interaction *f = &model->affinity;
    matrix_file *file = problem_details(model, sizeof *file, error);
    matrix_losses lost;
    if (!file)
        return false;
    *file = (matrix_file){.owner = &model->memory, .warnings = &model->warnings};
    if (!read_any(model, file, scratch, error) || !warn_of_lookalikes(model, file, scratch, error))
        return false;
    if (file->dense)
        interaction_from_dense(f, file->size, file->dense, &lost);
    else if (!interaction_from_pairs(f, &model->memory, file->size, file->pairs, file->pair_count,
                                     file->meaning, &lost, error))
        return fail_within(error, "%s: ", input_name(model, "file"));
    pool_release(&model->memory, file->pairs);
    file->pairs = NULL;
    if (has_vanished(f))
        warning_add(&model->warnings, "no affinity is above 1e-30 in size; they are read as "
                                      "float32, which loses what is much smaller");
    if (lost.diagonal)
        warning_add(
            &model->warnings,
            "the matrix's diagonal (a graph's loops) varies, and is left out: it cannot change "
            "which grouping is best, so it does not act as a QUBO's linear terms do");
    if (lost.asymmetry)
        warning_add(&model->warnings,
                    "the matrix is not symmetric, so each pair's entries were averaged");
    const double scale = option_number(options, "scale");
    const double offset = option_is(options, "offset", "mean") ? -scale * interaction_mean(f)
                                                               : option_number(options, "offset");
    if (scale != 1 || offset != 0)
        interaction_rescale(f, scale, offset);
    return true;
}

/* Sums f into side x side cells, with the features in the order of their groups. */
static void sum_by_cell(const interaction *f, const uint32_t *cell_of, size_t side, double *sums) {
    const size_t n = f->features;
    for (size_t i = 0; i < n; i++) {
        double *row = sums + cell_of[i] * side;
        for (size_t j = 0; f->dense && j < n; j++)
            row[cell_of[j]] += f->dense[i * n + j];
        for (size_t at = f->dense ? 0 : f->first_entry[i]; !f->dense && at < f->first_entry[i + 1];
             at++)
            row[cell_of[f->column[at]]] += f->value[at];
    }
}

static bool draw_reordered(const interaction *f, const int32_t *labels, settle_result *result,
                           settle_error *error) {
    const size_t n = f->features, side = size_min(n, PICTURE_SIDE);
    pool scratch = {0};
    uint32_t *cell_of = pool_array(&scratch, uint32_t, n);
    double *sums = pool_array(&scratch, double, size_times(side, side)), squares = 1e-300;
    rgb *pixels = picture_new(result, "matrix.png", side, side);
    buckets groups;
    for (size_t i = 0; cell_of && i < n; i++)
        cell_of[i] = labels[i] < 0 ? f->layers : (uint32_t)labels[i];
    const bool ok =
        pool_ok(&result->memory, error) &&
        (buckets_fill(&groups, &scratch, cell_of, NULL, n, f->layers + 1) || fail_memory(error));
    for (size_t place = 0; ok && place < n; place++)
        cell_of[groups.item[place]] = (uint32_t)(place * side / n);
    if (ok)
        sum_by_cell(f, cell_of, side, sums);
    for (size_t i = 0; ok && i < side * side; i++)
        squares += sums[i] * sums[i];
    for (size_t i = 0; ok && i < side * side; i++)
        pixels[i] =
            mix_colours(grey_colour(1), sums[i] > 0 ? (rgb){178, 24, 43} : (rgb){33, 102, 172},
                        fmin(fabs(sums[i]) * (double)side / sqrt(squares) / 2, 1));
    pool_free(&scratch);
    return ok;
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    const matrix_file *file = model->details;
    const int32_t *labels = result_data(result, "labels");
    text *out = result_add_file(result, "labels.csv");
    text_add(out, "name,group\n");
    for (size_t i = 0; i < file->size; i++) {
        if (file->names)
            csv_add_text(out, file->names[i]);
        else
            text_add(out, "%zu", i + file->first_id);
        text_add(out, ",%d\n", labels[i]);
    }
    return pool_ok(&result->memory, error) &&
           (!(result->wanted & WANT_PICTURES) ||
            draw_reordered(&model->affinity, labels, result, error));
}

const problem_kind matrix_problem = {"matrix",
                                     "grouping by a matrix or graph of affinities",
                                     (const key *const[]){keys, layer_keys, NULL},
                                     .model = MODEL_INTERACTION,
                                     .load = load,
                                     .finish = finish};
