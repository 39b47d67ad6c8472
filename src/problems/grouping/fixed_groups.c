#include "problems/grouping/fixed_groups.h"

#include "base/dictionary.h"
#include "io/text/headings.h"

#include <math.h>

#define RANGE "a group must be a whole number from 0 to %u, or -1 for none%s"

static bool is_group(const interaction *f, double group) {
    return group >= -1 && group < label_bound(f) && group == floor(group);
}

static const char *layers_hint(const interaction *f) {
    return f->layers == ANY_LAYERS ? "" : "; problem.layers sets how many there are";
}

static bool from_array(settle_model *model, pool *scratch, settle_error *error) {
    interaction *f = &model->affinity;
    ndarray array;
    if (!input_array(model, "fixed", &array, scratch, error))
        return false;
    if (array.rank != 1 || array.count != f->features)
        return fail_input(error, "%s: it is %s, and must have a group for each of the %u nodes",
                          array.name, ndarray_shape(&array).text, f->features);
    for (size_t i = 0; i < array.count; i++) {
        if (!is_group(f, ndarray_at(&array, i)))
            return fail_input(error, "%s: [%zu] is %g, and " RANGE, array.name, i,
                              ndarray_at(&array, i), label_bound(f) - 1, layers_hint(f));
        f->fixed[i] = (int32_t)ndarray_at(&array, i);
    }
    return true;
}

/* By its name as it is, or as labels.csv has it, or by its number however that is written. */
static uint32_t find_node(const matrix_file *nodes, const dictionary *names, cell one, text *name) {
    double number = NAN;
    const bool numeric = cell_number(one, &number) && number == floor(number);
    if (!nodes->names) {
        number -= (double)nodes->first_id;
        return numeric && number >= 0 && number < (double)nodes->size ? (uint32_t)number
                                                                      : DICTIONARY_NONE;
    }
    name->length = 0;
    cell_text(one, name);
    const char *written = text_string(name);
    uint32_t node = dictionary_find(names, written, name->length);
    if (node == DICTIONARY_NONE && written[0] == '\'')
        node = dictionary_find(names, written + 1, name->length - 1);
    if (node == DICTIONARY_NONE && numeric)
        node = dictionary_find(names, number_text(number).text, strlen(number_text(number).text));
    return node;
}

typedef struct {
    size_t name, group;
    bool headed; /* by words that we know, and the table is past them */
} columns;

/* Without such headings the name comes first, after any index that pandas or R has written. */
static columns find_columns(table *in, pool *scratch) {
    headings all = {0};
    headings_of_first_row(*in, &all, scratch);
    const size_t name = heading_find(&all, 0, (const char *const[]){"name", "node", "id", NULL}),
                 group = heading_find(&all, 0, (const char *const[]){"group", "community", NULL}),
                 index = all.count == 3 && cell_length(all.of[0]) == 0;
    if (name == NO_COLUMN || group == NO_COLUMN)
        return (columns){index, index + 1, false};
    *in = all.body;
    return (columns){name, group, true};
}

static bool from_table(settle_model *model, const matrix_file *nodes, pool *scratch,
                       settle_error *error) {
    interaction *f = &model->affinity;
    dictionary names = {.owner = scratch};
    text name = {.owner = scratch};
    table in;
    for (size_t i = 0; nodes->names && i < nodes->size; i++)
        if (dictionary_add(&names, nodes->names[i], strlen(nodes->names[i])) < i)
            return fail_input(error,
                              "problem.fixed goes by names, and two nodes are called \"%.80s\"",
                              nodes->names[i]);
    if (!table_open(&in, scratch, input_text(model, "fixed"), &model->warnings, error))
        return false;
    const columns of = find_columns(&in, scratch);
    for (bool top = !of.headed; table_next(&in); top = false) {
        const cell who = table_cell(&in, of.name);
        const uint32_t node = find_node(nodes, &names, who, &name);
        double group = -1;
        if (top && node == DICTIONARY_NONE && !cell_is_number(table_cell(&in, of.group)))
            continue; /* headings of the user's own */
        if (!of.headed && in.count > of.group + 1)
            return table_fail(&in, "a row has a name and a group, and this has %zu cells",
                              in.count);
        if (node == DICTIONARY_NONE)
            return table_fail(&in, "there is no node \"%.*s\"", CELL_SHOWN(who));
        if (cell_length(table_cell(&in, of.group)) > 0 && !table_number(&in, of.group, &group))
            return false;
        if (!is_group(f, group))
            return table_fail(&in, RANGE, label_bound(f) - 1, layers_hint(f));
        if (f->fixed[node] >= 0 && f->fixed[node] != group)
            return table_fail(&in, "\"%.*s\" is already in group %d", CELL_SHOWN(who),
                              f->fixed[node]);
        f->fixed[node] = (int32_t)group;
    }
    return pool_ok(scratch, error);
}

bool fixed_groups_read(settle_model *model, const matrix_file *nodes, pool *scratch,
                       settle_error *error) {
    interaction *f = &model->affinity;
    if (!input_given(model, "fixed"))
        return true;
    f->fixed = pool_array(&model->memory, int32_t, f->features);
    if (!pool_ok(&model->memory, error))
        return false;
    for (size_t i = 0; i < f->features; i++)
        f->fixed[i] = -1;
    return input_is_array(model, "fixed") ? from_array(model, scratch, error)
                                          : from_table(model, nodes, scratch, error);
}
