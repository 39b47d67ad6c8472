/* Lines of `a b [weight]`: Gset's, SNAP's, or with names. */
#include "io/matrix.h"

#include "base/dictionary.h"
#include "base/limits.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

bool matrix_add_pair(matrix_file *out, weighted_pair pair, settle_error *error) {
    if (!pool_grow(out->owner, out->pairs, out->pair_count + 1))
        return pool_ok(out->owner, error);
    out->pairs[out->pair_count++] = pair;
    return true;
}

static bool whole_number(cell one, double *out) {
    return number_parse(one.begin, one.end, out) && fabs(*out) < 0x1p53 && *out == floor(*out);
}

static bool is_one_of(cell one, const char *const *words) {
    for (; *words; words++)
        if (cell_is(one, *words))
            return true;
    return false;
}

/* Passes over a row of headings, and takes from it the columns that were not given. */
static void read_headings(table *in, edge_columns *columns) {
    static const char *const roles[][12] = {
        {"source", "from", "src", "node1", "node_1", "id1", "fromnodeid", NULL},
        {"target", "to", "dst", "node2", "node_2", "id2", "tonodeid", "destination", NULL},
        {"weight", "sign", "value", "rating", "score", "w", NULL}};
    table first = *in;
    if (!table_next(&first))
        return;
    const bool given = columns->count > 0;
    const size_t skip = cell_length(first.cells[0]) == 0; /* pandas's index */
    if (!given)
        *columns = (edge_columns){first.count >= skip + 3 ? 3 : 2, {skip, skip + 1, skip + 2}};
    size_t found[3] = {SIZE_MAX, SIZE_MAX, SIZE_MAX};
    for (size_t role = 0; role < 3; role++)
        for (size_t i = first.count; i-- > 0;)
            found[role] = is_one_of(first.cells[i], roles[role]) ? i : found[role];
    const bool named = found[0] != SIZE_MAX && found[1] != SIZE_MAX;

    double value = 0;
    const size_t telling = columns->at[columns->count - 1];
    const bool wordy = !cell_number(table_cell(&first, telling), &value) &&
                       !cell_number(table_cell(&first, columns->at[0]), &value);
    table second = first;
    if (!named &&
        !(wordy && table_next(&second) && cell_number(table_cell(&second, telling), &value)))
        return;
    *in = first;
    if (given || !named)
        return;
    if (found[2] == SIZE_MAX)
        found[2] = size_max(found[0], found[1]) + 1;
    *columns = (edge_columns){found[2] < first.count ? 3 : 2, {found[0], found[1], found[2]}};
}

/* Gset's first line is `nodes edges`, above lines of three. Sets out->size if it is there. */
static bool read_counts(table *in, matrix_file *out, size_t *edges) {
    table probe = *in;
    double nodes = 0, count = 0;
    if (!table_next(&probe) || probe.count != 2 || !whole_number(probe.cells[0], &nodes) ||
        !whole_number(probe.cells[1], &count))
        return true;
    const table counts = probe;
    if (table_next(&probe) ? probe.count != 3 : count != 0)
        return true;
    *in = counts;
    if (nodes < 1 || count < 0 || count > (double)(in->file.end - in->at) ||
        nodes > fmin(MAX_VARIABLES, MAX_UNLISTED + 2 * count))
        return table_fail(
            in, "%.0f nodes and %.0f edges are promised here, and the file is too short for them",
            nodes, count);
    out->size = (size_t)nodes;
    out->first_id = 1;
    *edges = (size_t)count;
    return true;
}

static bool read_node(table *in, size_t column, const matrix_file *out, dictionary *names,
                      text *scratch, uint32_t *node) {
    const cell one = table_cell(in, column);
    double id = 0;
    if (cell_length(one) == 0)
        return table_fail(in, "column %zu is empty; an edge needs two nodes",
                          column + 1 + in->margin);
    if (out->first_id) {
        if (!whole_number(one, &id) || id < 1 || id > (double)out->size)
            return table_fail(in, "the first line promises nodes 1 to %zu, and \"%.*s\" is not one",
                              out->size, (int)size_min(cell_length(one), 40), one.begin);
        *node = (uint32_t)id - 1;
        return true;
    }
    scratch->length = 0;
    if (!memchr(one.begin, '.', cell_length(one)) || !whole_number(one, &id))
        cell_text(one, scratch);
    else
        text_add(scratch, "%.0f", id); /* numpy.savetxt writes ids as floats */
    *node = dictionary_add(names, text_string(scratch), scratch->length);
    return pool_ok(names->owner, in->error);
}

typedef struct {
    double id;
    uint32_t number;
} numbered;

static int by_id(const void *left, const void *right) {
    const numbered *a = left, *b = right;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id)
                          : (a->number > b->number) - (a->number < b->number);
}

/* Nodes that are all whole numbers go in their order, and names in order of first appearance. */
static bool settle_names(const dictionary *names, matrix_file *out, pool *scratch,
                         settle_error *error) {
    const size_t count = out->size = names->count;
    numbered *order = pool_array(scratch, numbered, count);
    uint32_t *place = pool_array(scratch, uint32_t, count);
    const char *bytes = pool_copy(out->owner, names->bytes, names->start[count], 1);
    out->names = pool_array(out->owner, const char *, count);
    if (!pool_ok(scratch, error) || !pool_ok(out->owner, error))
        return false;
    bool numeric = true;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = dictionary_key(names, i);
        order[i].number = i;
        numeric = numeric && whole_number((cell){name, name + strlen(name), false}, &order[i].id);
    }
    if (numeric)
        qsort(order, count, sizeof *order, by_id);
    for (uint32_t i = 0; i < count; i++) {
        place[order[i].number] = i;
        out->names[i] = bytes + names->start[order[i].number];
    }
    for (weighted_pair *pair = out->pairs; pair < out->pairs + out->pair_count; pair++)
        *pair = (weighted_pair){place[pair->a], place[pair->b], pair->value};
    return true;
}

bool edge_list_read(table in, edge_columns columns, matrix_file *out, pool *scratch) {
    dictionary names = {.owner = scratch};
    text name = {.owner = scratch};
    size_t promised = 0;
    if (!read_counts(&in, out, &promised))
        return false;
    const bool given = columns.count > 0;
    read_headings(&in, &columns);
    for (size_t width = 0; table_next(&in);) {
        weighted_pair pair;
        double weight = 1;
        if (!width)
            width = in.count;
        if (!given && in.count > width && width <= 3)
            return table_fail(&in,
                              "this line has %zu cells, and the first edge had %zu; give every "
                              "edge a weight or none, or set problem.columns",
                              in.count, width);
        if (!read_node(&in, columns.at[0], out, &names, &name, &pair.a) ||
            !read_node(&in, columns.at[1], out, &names, &name, &pair.b) ||
            (columns.count == 3 && !table_number(&in, columns.at[2], &weight)))
            return false;
        pair.value = (float)weight;
        if (!matrix_add_pair(out, pair, in.error))
            return false;
    }
    if (out->first_id)
        return out->pair_count == promised ||
               table_fail(&in, "the first line promises %zu edges, and the file has %zu", promised,
                          out->pair_count);
    return names.count ? settle_names(&names, out, scratch, in.error)
                       : table_fail(&in, "the file has no edges");
}
