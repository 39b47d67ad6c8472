#include "problems/grouping/feature_table.h"

#include "base/dictionary.h"
#include "base/numbers.h"
#include "io/graphs/learned_file.h"
#include "io/text/headings.h"

static const char *const NAMES[] = {"name", "id", NULL}, *const GROUPS[] = {"group", "label", NULL},
                         *const SCENES[] = {"scene", NULL};

/* The columns of a table. */
typedef struct {
    size_t name, group, scene; /* each may be NO_COLUMN */
    size_t numbers[MAX_COLUMNS];
} roles;

static const char *text_of(cell one, pool *owner) {
    text out = {.owner = owner};
    cell_text(one, &out);
    return text_string(&out);
}

static bool is_ignored(const settle_model *model, cell heading) {
    const char *cursor = option_text(model->options, "ignore");
    for (text_span name; next_name(&cursor, &name);)
        if (cells_match(heading, (cell){name.begin, name.end, false}))
            return true;
    return cell_length(heading) == 0; /* an index */
}

static bool check_ignored(const settle_model *model, const headings *all, settle_error *error) {
    const char *cursor = option_text(model->options, "ignore");
    for (text_span name; next_name(&cursor, &name);) {
        size_t column = 0;
        while (column < all->count &&
               !cells_match(all->of[column], (cell){name.begin, name.end, false}))
            column++;
        if (column == all->count)
            return fail_input(error, "%s: it has no column \"%.*s\" to ignore", all->body.file.path,
                              SPAN_SHOWN(name));
    }
    return true;
}

/* The first column from `start` that has one of the headings, and is not ignored. */
static size_t column_for(const settle_model *model, const headings *all, size_t start,
                         const char *const *words) {
    size_t column = heading_find(all, start, words);
    while (column != NO_COLUMN && is_ignored(model, all->of[column]))
        column = heading_find(all, column + 1, words);
    return column;
}

static bool find_learned_columns(const headings *all, const learned_interaction *learned, roles *of,
                                 feature_table *out, pool *scratch, settle_error *error) {
    for (; out->width < learned->column_count; out->width++) {
        size_t *column = &of->numbers[out->width];
        while (*column < all->count &&
               !same(text_of(all->of[*column], scratch), learned->columns[out->width]))
            ++*column;
        if (*column == all->count)
            return fail_input(error, "%s: it has no column \"%.80s\", which the interaction needs",
                              all->body.file.path, learned->columns[out->width]);
    }
    out->columns = learned->columns;
    return true;
}

static bool find_columns(settle_model *model, const headings *all,
                         const learned_interaction *learned, roles *of, feature_table *out,
                         pool *scratch, settle_error *error) {
    of->name = column_for(model, all, 0, NAMES);
    of->group = column_for(model, all, 0, GROUPS);
    of->scene = column_for(model, all, 0, SCENES);
    if (learned && learned->columns)
        return find_learned_columns(all, learned, of, out, scratch, error);
    if (!check_ignored(model, all, error))
        return false;
    if (of->group != NO_COLUMN && column_for(model, all, of->group + 1, GROUPS) != NO_COLUMN)
        return fail_input(
            error, "%s: two columns could hold the groups; name one in problem.ignore (--ignore)",
            all->body.file.path);
    out->columns = pool_array(&model->memory, const char *, all->count);
    for (size_t column = 0; out->columns && column < all->count; column++) {
        if (heading_find(all, column, NAMES) == column || column == of->group ||
            column == of->scene || is_ignored(model, all->of[column]))
            continue;
        if (out->width == MAX_COLUMNS)
            return fail_input(error, "%s: it may have %d columns of numbers", all->body.file.path,
                              MAX_COLUMNS);
        out->columns[out->width] = text_of(all->of[column], &model->memory);
        for (size_t earlier = 0; earlier < out->width; earlier++)
            if (same(out->columns[earlier], out->columns[out->width]))
                return fail_input(error, "%s: two columns are called \"%.80s\"",
                                  all->body.file.path, out->columns[earlier]);
        of->numbers[out->width++] = column;
    }
    return pool_ok(&model->memory, error);
}

/* By its text, or by its value if it is a number, so that 1 and 1.0 are the same. */
static uint32_t number_of(dictionary *seen, cell one) {
    double value = 0;
    return cell_number(one, &value) ? dictionary_add(seen, &value, sizeof value)
                                    : dictionary_add(seen, one.begin, cell_length(one));
}

static bool is_no_group(cell one) {
    double value = 0;
    return cell_length(one) == 0 || cell_is(one, "NA") ||
           (cell_number(one, &value) && !(value >= 0));
}

static bool read_rows(table in, const roles *of, feature_table *out, settle_model *model,
                      pool *scratch) {
    pool *owner = &model->memory;
    dictionary groups = {.owner = scratch}, scenes = {.owner = scratch};
    for (table counting = in; table_next(&counting);)
        out->rows++;
    out->values = pool_array(owner, double, size_times(out->rows, out->width));
    out->scenes = pool_array(owner, uint32_t, out->rows);
    out->names = of->name == NO_COLUMN ? NULL : pool_array(owner, const char *, out->rows);
    out->groups = of->group == NO_COLUMN ? NULL : pool_array(owner, int32_t, out->rows);
    for (size_t row = 0; pool_ok(owner, NULL) && table_next(&in); row++) {
        for (size_t column = 0; column < out->width; column++) {
            if (!table_number(&in, of->numbers[column], &out->values[row * out->width + column]))
                return out->columns &&
                       table_fail(&in,
                                  "the column \"%.80s\" must hold numbers, unless problem.ignore "
                                  "names it, and here it has \"%.80s\"",
                                  out->columns[column],
                                  text_of(table_cell(&in, of->numbers[column]), scratch));
        }
        if (out->names)
            out->names[row] = text_of(table_cell(&in, of->name), owner);
        if (out->groups)
            out->groups[row] = is_no_group(table_cell(&in, of->group))
                                   ? -1
                                   : (int32_t)number_of(&groups, table_cell(&in, of->group));
        if (of->scene != NO_COLUMN)
            out->scenes[row] = number_of(&scenes, table_cell(&in, of->scene));
    }
    out->scene_count = (uint32_t)size_max(scenes.count, 1);
    return pool_ok(owner, in.error) && pool_ok(scratch, in.error);
}

static bool from_table(settle_model *model, const learned_interaction *learned, feature_table *out,
                       pool *scratch, settle_error *error) {
    roles of = {NO_COLUMN, NO_COLUMN, NO_COLUMN, {0}};
    table in;
    headings all;
    if (!table_open(&in, scratch, input_text(model, "file"), &model->warnings, error))
        return false;
    if ((headings_of_first_row(in, &all, scratch) && all.wordy) || headings_of_comment(in, &all))
        return find_columns(model, &all, learned, &of, out, scratch, error) &&
               read_rows(all.body, &of, out, model, scratch);
    if (in.usual > MAX_COLUMNS)
        return fail_input(error, "%s: it may have %d columns of numbers", in.file.path,
                          MAX_COLUMNS);
    for (; out->width < in.usual; out->width++)
        of.numbers[out->width] = out->width;
    return read_rows(in, &of, out, model, scratch);
}

static bool from_array(settle_model *model, feature_table *out, pool *scratch,
                       settle_error *error) {
    ndarray array;
    if (!input_array(model, "file", &array, scratch, error))
        return false;
    if (array.rank != 2 || array.shape[1] > MAX_COLUMNS || array.shape[0] > MAX_VARIABLES)
        return fail_input(error,
                          "%s: it is %s, and must have a row of up to %d numbers for each feature",
                          array.name, ndarray_shape(&array).text, MAX_COLUMNS);
    *out = (feature_table){
        array.shape[0], array.shape[1], pool_array(&model->memory, double, array.count),
        .scenes = pool_array(&model->memory, uint32_t, array.shape[0]), .scene_count = 1};
    if (!pool_ok(&model->memory, error) || !ndarray_check_finite(&array, error))
        return false;
    for (size_t i = 0; i < array.count; i++)
        out->values[i] = ndarray_at(&array, i);
    return true;
}

/* Numbers the values of the array that a key names. With `or_none`, a negative one is -1. */
static bool read_column(settle_model *model, const char *name, size_t rows, bool or_none,
                        int32_t **out, uint32_t *count, pool *scratch, settle_error *error) {
    dictionary seen = {.owner = scratch};
    ndarray array;
    if (!input_given(model, name))
        return true;
    if (!input_array(model, name, &array, scratch, error) || !ndarray_check_finite(&array, error))
        return false;
    if (array.rank != 1 || array.count != rows)
        return fail_input(error, "%s: it is %s, and must have a number for each of the %zu rows",
                          array.name, ndarray_shape(&array).text, rows);
    *out = pool_array(&model->memory, int32_t, rows);
    for (size_t row = 0; *out && row < rows; row++) {
        const double value = ndarray_at(&array, row);
        (*out)[row] =
            or_none && value < 0 ? -1 : (int32_t)dictionary_add(&seen, &value, sizeof value);
    }
    *count = (uint32_t)seen.count;
    return pool_ok(&model->memory, error) && pool_ok(scratch, error);
}

bool feature_table_read(settle_model *model, const learned_interaction *learned, feature_table *out,
                        pool *scratch, settle_error *error) {
    if (!(input_is_array(model, "file") ? from_array(model, out, scratch, error)
                                        : from_table(model, learned, out, scratch, error)))
        return false;
    if (out->rows == 0 || out->width == 0)
        return fail_input(error, "%s: it has no %s", input_name(model, "file"),
                          out->rows ? "column of numbers" : "rows");
    int32_t *scenes = (int32_t *)out->scenes;
    const bool ok =
        read_column(model, "groups", out->rows, true, &out->groups, &(uint32_t){0}, scratch,
                    error) &&
        read_column(model, "scenes", out->rows, false, &scenes, &out->scene_count, scratch, error);
    out->scenes = (uint32_t *)scenes;
    return ok;
}
