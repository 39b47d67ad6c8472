#include "problems/grouping/matrix_input.h"

#include "base/dictionary.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "problems/graph_input.h"
#include "problems/grouping/matrix_rows.h"

#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

const key matrix_file_keys[] = {
    {"file", KEY_PATH, .help = "a .npy, .mtx or .csv matrix, an edge list, or a .gml graph",
     .required = true},
    {"format", KEY_CHOICE, "auto", "what the file holds; auto goes by its extension and its shape",
     .choices = "auto|matrix|edges|mtx|npy|gml"},
    {"columns", KEY_LIST | KEY_INTEGER,
     .help = "of an edge list, from 0: its two nodes, and its weight if it has one", .max = 1e6},
    {"missing", KEY_NUMBER,
     .help = "the weight of an edge whose cell for it is empty; if absent, that is an error",
     .min = -1e12, .max = 1e12},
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
    out->dense = reals_new(out->owner, array.count);
    return pool_ok(out->owner, error) &&
           matrix_rows_copy(&array, 0, array.count, &out->dense, 0, out->owner, error);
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
    if (!input_is_array(model, "file") &&
        (same(format, "gml") || (same(format, "auto") && path_has_extension(path, ".gml"))))
        return gml_read(input_text(model, "file"), out, error);
    if (same(format, "edges") || columns.count)
        return input_edges(model, "file", columns, out, scratch, error);
    if (same(format, "npy") || input_is_array(model, "file"))
        return read_array(model, out, scratch, error);
    if (same(format, "mtx") || path_has_extension(path, ".mtx") || path_has_extension(path, ".mm"))
        return matrix_market_read(input_text(model, "file"), out, error);
    return matrix_table_read(input_text(model, "file"),
                             same(format, "matrix") ? TABLE_MATRIX : TABLE_UNKNOWN, columns, out,
                             error);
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

bool matrix_input_read(settle_model *model, matrix_file *out, pool *scratch, settle_error *error) {
    static const double unset = NAN;
    const option_value *missing = option_get(model->options, "missing");
    *out = (matrix_file){.owner = &model->memory,
                         .warnings = &model->warnings,
                         .missing = missing->type ? &missing->number : &unset};
    return read_any(model, out, scratch, error) && warn_of_lookalikes(model, out, scratch, error);
}

bool matrix_input_use(settle_model *model, matrix_file *file, matrix_losses *lost,
                      settle_error *error) {
    interaction *f = &model->affinity;
    if (file->dense.count)
        interaction_from_dense(f, &model->memory, file->size, file->dense, lost);
    else if (!interaction_from_pairs(f, &model->memory, file->size, file->pairs, file->pair_count,
                                     file->meaning, lost, error))
        return fail_within(error, "%s: ", input_name(model, "file"));
    pool_release(&model->memory, file->pairs);
    file->pairs = NULL;
    file->dense = (reals){0};
    return pool_ok(&model->memory, error);
}

void matrix_input_list(const matrix_file *file, const char *heading, settle_result *result) {
    const int32_t *labels = result_data(result, ARRAY_LABELS);
    text *out = result_add_file(result, "labels.csv");
    text_add(out, "name,%s\n", heading);
    for (size_t i = 0; i < file->size; i++) {
        if (file->names)
            csv_add_text(out, file->names[i]);
        else
            text_add(out, "%zu", i + file->first_id);
        text_add(out, ",%d\n", labels[i]);
    }
}
