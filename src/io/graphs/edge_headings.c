/* What the headings of an edge list say of its columns. */
#include "io/graphs/edge_headings.h"

#include "io/graphs/matrix.h"

#include <math.h>
#include <strings.h>

static const char *const SOURCES[] = {"source", "from", "src", "fromnodeid", NULL};
static const char *const TARGETS[] = {"target", "to", "dst", "tonodeid", "destination", NULL};
/* The first is taken over any of the others. */
static const char *const WEIGHTS[] = {
    "weight",   "weights",    "w",           "sign", "value", "rating", "score",    "strength",
    "affinity", "similarity", "correlation", "corr", "r",     "rho",    "coupling", NULL};
/* Failing those, a heading that ends in one of them or of these, as match_probability does. */
static const char *const AMOUNTS[] = {"probability", "prob", "confidence", "count",
                                      "counts",      "n",    "frequency",  "freq",
                                      "coefficient", "bias", "trust",      NULL};

bool headings_name_ends(const headings *all, size_t ends[2]) {
    ends[0] = heading_find(all, 0, SOURCES);
    ends[1] = heading_find(all, 0, TARGETS);
    return ends[0] != NO_COLUMN && ends[1] != NO_COLUMN;
}

static bool starts_as(cell one, const char *word) {
    return strncasecmp(one.begin, word, strlen(word)) == 0;
}

bool headings_make_a_pair(cell a, cell b) {
    for (size_t i = 0; SOURCES[i]; i++)
        if (starts_as(a, SOURCES[i]) && starts_as(b, TARGETS[i]))
            return true;
    if (starts_as(a, "left_") && starts_as(b, "right_"))
        return true;
    const size_t length = cell_length(a);
    if (length == 0 || cell_length(b) != length || memcmp(a.begin, b.begin, length - 1) != 0)
        return false;
    return (strchr("01aAiuxX", a.end[-1]) && b.end[-1] == a.end[-1] + 1) ||
           (length > 2 && starts_with(a.end - 2, "_l") && b.end[-1] == 'r');
}

static bool find_paired_ends(const headings *all, size_t ends[2]) {
    for (ends[0] = 0; ends[0] < all->count; ends[0]++)
        for (ends[1] = ends[0] + 1; ends[1] < all->count; ends[1]++)
            if (headings_make_a_pair(all->of[ends[0]], all->of[ends[1]]))
                return true;
    return false;
}

/* Failing names, the ends are the first two columns: if there are no more beside the weight, or the
 * weight comes third. */
static bool find_ends(const headings *all, size_t weight, size_t ends[2]) {
    if (headings_name_ends(all, ends) || find_paired_ends(all, ends))
        return true;
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (i != weight && cell_length(all->of[i]) > 0 && count++ < 2)
            ends[count - 1] = i;
    return count == 2 || (count == 3 && weight == NO_COLUMN) ||
           (count > 2 && weight == ends[1] + 1);
}

static bool ask(const headings *all, const char *which) {
    return table_fail(&all->body,
                      "the headings do not say which %s; call the columns source, target and "
                      "weight, or set problem.columns",
                      which);
}

bool ends_in_a_weight(cell heading) {
    const char *word = heading.end;
    while (word > heading.begin && !strchr("_-. ", word[-1]))
        word--;
    const cell last = {word, heading.end, false};
    return cell_is_one_of(last, WEIGHTS) || cell_is_one_of(last, AMOUNTS);
}

/* pandas heads a column that has no name with 0, or with its place. */
static bool is_nameless(const headings *all, size_t column) {
    return column >= all->count || cell_is(all->of[column], "0") || cell_is(all->of[column], "2");
}

/* Under a heading such as probability, 90% is meant for one, though it is no plain number. */
static bool has_amounts(const headings *all, size_t column) {
    const bool named = column < all->count && ends_in_a_weight(all->of[column]);
    for (table body = all->body; table_next(&body);)
        if (cell_is_number(table_cell(&body, column)) ||
            (named && cell_has_digit(table_cell(&body, column))))
            return true;
    return false;
}

/* With none of the usual headings, the weight is the one further column that holds numbers, unless
 * its heading says that those are something else, such as years. */
static bool guess_weight(const headings *all, edge_columns *columns) {
    for (size_t i = 0; i < size_max(all->count, size_min(all->body.usual, MOST_HEADINGS)); i++) {
        const bool index = i < all->count && cell_length(all->of[i]) == 0;
        if (index || i == columns->at[0] || i == columns->at[1] || !has_amounts(all, i))
            continue;
        if (columns->count == 3)
            return ask(all, "column is the weight");
        columns->at[columns->count++] = i;
    }
    const size_t at = columns->at[2];
    if (columns->count == 3 && is_nameless(all, at))
        table_warn(&all->body,
                   "no column is called weight, so column %zu is taken for it; if it is something "
                   "else, set problem.columns",
                   at + 1 + all->body.margin);
    return columns->count == 2 || is_nameless(all, at) || ends_in_a_weight(all->of[at]) ||
           table_fail(
               &all->body,
               "the headings do not say that \"%.*s\" is a weight; if it is, call it weight; "
               "if not, set problem.columns to [%zu, %zu]",
               CELL_SHOWN(all->of[at]), columns->at[0], columns->at[1]);
}

static bool choose_columns(const headings *all, edge_columns *columns) {
    size_t weight = heading_find(all, 0, (const char *const[]){WEIGHTS[0], NULL});
    if (weight == NO_COLUMN) {
        weight = heading_find(all, 0, WEIGHTS);
        if (weight != NO_COLUMN && heading_find(all, weight + 1, WEIGHTS) != NO_COLUMN)
            return ask(all, "column is the weight");
    }
    *columns = (edge_columns){weight == NO_COLUMN ? 2 : 3, {0, 1, weight}};
    if (!find_ends(all, weight, columns->at))
        return ask(all, "two columns are the nodes");
    return weight != NO_COLUMN || guess_weight(all, columns);
}

static bool might_name_a_weight(const headings *all) {
    for (size_t i = 0; i < all->count; i++)
        if (ends_in_a_weight(all->of[i]))
            return true;
    return false;
}

bool edge_headings_are_plain(table in, bool square, pool *scratch) {
    headings all;
    size_t ends[2];
    return headings_of_first_row(in, &all, scratch) &&
           (all.wordy || headings_of_comment(in, &all)) &&
           (headings_name_ends(&all, ends) ||
            (!square && find_paired_ends(&all, ends) && might_name_a_weight(&all)));
}

static bool counts_rows(table in) {
    size_t rows = 0;
    for (double number = 0; table_next(&in); rows++)
        if (!cell_number(in.cells[0], &number) || number != (double)rows)
            return false;
    return rows > 2;
}

/* Whether the third column holds only years, or only Unix times since 1990, and more than one. */
static bool holds_dates(table in) {
    double lowest = INFINITY, highest = -INFINITY;
    bool dates = true;
    for (double number = 0; dates && table_next(&in);) {
        dates = cell_is_whole(table_cell(&in, 2), &number);
        lowest = fmin(lowest, number);
        highest = fmax(highest, number);
        dates &= (lowest >= 1900 && highest <= 2100) || (lowest >= 6.3e8 && highest < 0x1p31);
    }
    return dates && lowest < highest;
}

static bool take_first_columns(table in, edge_columns *columns) {
    const bool indexed = in.usual > 3 && counts_rows(in), dated = holds_dates(in);
    *columns = (edge_columns){table_next(&in) && in.count >= 3 ? 3 : 2, {0, 1, 2}};
    if (indexed)
        return table_fail(&in,
                          "column %zu counts the rows, as an index does; set problem.columns to "
                          "[1, 2, 3] if it is one, or to [0, 1, 2] if it holds nodes",
                          1 + in.margin);
    return !dated ||
           table_fail(&in,
                      "column %zu seems to hold dates; set problem.columns to [0, 1] if it "
                      "does, or to [0, 1, 2] if it holds weights",
                      3 + in.margin);
}

/* A comment counts as headings if it names the weight or the nodes. */
static bool names_columns(const headings *all) {
    size_t ends[2];
    return heading_find(all, 0, WEIGHTS) != NO_COLUMN || headings_name_ends(all, ends) ||
           find_paired_ends(all, ends);
}

bool edge_headings_read(table *in, bool counted, edge_columns *columns, pool *scratch) {
    headings row, comment;
    const row_kind first = edge_first_row_read(*in, &row, scratch);
    const bool in_comment =
        first != HEADINGS && headings_of_comment(*in, &comment) && names_columns(&comment);
    if (first == EITHER && !in_comment && !counted)
        return table_fail(&row.body,
                          "\"%.*s\" and \"%.*s\" could be headings, or the nodes of an edge; if "
                          "they are headings, call them source and target; " IF_AN_EDGE,
                          CELL_SHOWN(row.of[0]), CELL_SHOWN(row.of[1]));
    if (first == HEADINGS)
        *in = row.body;
    if (!pool_ok(scratch, in->error) || columns->count > 0)
        return pool_ok(scratch, in->error);
    return first == HEADINGS ? choose_columns(&row, columns)
           : in_comment      ? choose_columns(&comment, columns)
                             : take_first_columns(*in, columns);
}
