/* What may stand above an edge list and look like an edge: the counts of its nodes and edges, or
 * another format's header. */
#include "io/graphs/matrix.h"

#include "base/dictionary.h"
#include "base/limits.h"

#include <math.h>

/* The rows below the first. */
typedef struct {
    size_t rows, cells;
    bool ragged;
    bool numbered; /* all their nodes are whole numbers */
    double lowest, highest;
} body;

bool cell_is_whole(cell one, double *out) {
    return number_parse(one.begin, one.end, out) && fabs(*out) < 0x1p53 && *out == floor(*out);
}

/* It stops once neither of the counts, of which `most` is the greater, could be right. */
static body measure_body(table in, double most) {
    body seen = {.numbered = true, .lowest = INFINITY, .highest = -INFINITY};
    while (table_next(&in) &&
           ((seen.numbered && seen.highest <= most) || (double)seen.rows <= most)) {
        seen.ragged |= seen.cells != seen.rows * in.count;
        seen.rows++;
        seen.cells += in.count;
        for (size_t i = 0; i < size_min(in.count, 2); i++) {
            double id = 0;
            seen.numbered &= cell_is_whole(in.cells[i], &id);
            seen.lowest = fmin(seen.lowest, id);
            seen.highest = fmax(seen.highest, id);
        }
    }
    return seen;
}

/* Whether the nodes are numbered from 1, or from 0, within this count. */
static bool fits(body seen, double nodes) {
    return seen.numbered && seen.lowest >= 0 && seen.highest + (seen.lowest == 0) <= nodes;
}

static bool has_nodes(table in, double count, pool *scratch) {
    dictionary names = {.owner = scratch};
    while (table_next(&in))
        for (size_t i = 0; i < size_min(in.count, 2); i++)
            dictionary_add(&names, in.cells[i].begin, cell_length(in.cells[i]));
    return (double)names.count == count;
}

typedef enum { AN_EDGE, COUNTS, COUNTS_OF_NAMED, EITHER, NEIGHBOURS } first_row_kind;

/* For a first row of two numbers, or of `rows columns entries`, above rows that are as wide. As an
 * edge, it would have to name a node far beyond all others, or to get the counts right by chance.
 */
static first_row_kind classify_first_row(table rest, double nodes, double edges, body seen,
                                         pool *scratch) {
    const double rows = (double)seen.rows, cells = (double)seen.cells;
    if (seen.rows == 0)
        return AN_EDGE;
    if (rows != edges && rows <= nodes && fits(seen, nodes) && seen.ragged &&
        (cells == 2 * edges || cells == 4 * edges))
        return NEIGHBOURS;
    if (rows == edges && fits(seen, nodes))
        return edges > nodes ? COUNTS : EITHER;
    if (rows == edges && has_nodes(rest, nodes, scratch))
        return seen.numbered ? EITHER : COUNTS_OF_NAMED;
    if (rest.count == 3)
        return AN_EDGE;
    if (fits(seen, nodes) && seen.highest + 1 >= nodes && edges > nodes + 1)
        return COUNTS; /* though the edges are not as many */
    return rows == nodes && nodes > edges && fits(seen, edges) ? EITHER : AN_EDGE;
}

static bool take_counts(table *in, table counts, double nodes, double edges, body seen,
                        matrix_file *out, size_t *promised) {
    *in = counts;
    if (nodes < 1 || edges < 0 || edges > (double)(in->file.end - in->at) ||
        nodes > fmin(MAX_VARIABLES, MAX_UNLISTED + 2 * edges))
        return table_fail(in,
                          "%.0f nodes and %.0f edges are promised here, and the file is too short "
                          "for them; " IF_AN_EDGE,
                          nodes, edges);
    out->size = (size_t)nodes;
    out->first_id = !(seen.lowest == 0 && fits(seen, nodes));
    *promised = (size_t)edges;
    return true;
}

static bool read_counts(table *in, matrix_file *out, size_t *promised, pool *scratch) {
    table first = *in;
    double numbers[3] = {0};
    bool whole = table_next(&first) && first.count <= 3;
    for (size_t i = 0; whole && i < first.count; i++)
        whole = cell_is_whole(first.cells[i], &numbers[i]);
    if (!whole)
        return true;
    if (first.count == 1)
        return table_fail(&first, "this line has just one number; if that is a count, delete it");
    const double nodes = numbers[0], edges = numbers[first.count - 1];
    if (first.count == 3 && numbers[1] != nodes)
        return true;
    const body seen = measure_body(first, fmax(nodes, edges));
    first_row_kind found = classify_first_row(first, nodes, edges, seen, scratch);
    table second = first;
    if (first.count == 2 && found != NEIGHBOURS && found != COUNTS_OF_NAMED &&
        (table_next(&second) ? second.count == 3 : edges == 0))
        found = COUNTS; /* Gset's, above lines of three */
    if (found == COUNTS_OF_NAMED)
        *in = first;
    if (found == NEIGHBOURS)
        return table_fail(&first, "these are the counts of a METIS graph, whose lines list "
                                  "neighbours; save it with an edge on each line");
    if (found == EITHER)
        return table_fail(&first,
                          "this line could be an edge, or the counts of the nodes and edges; "
                          "if it is the counts, delete it; " IF_AN_EDGE);
    return found != COUNTS || take_counts(in, first, nodes, edges, seen, out, promised);
}

static bool has_word(const table *row) {
    return !cell_is_number(table_cell(row, 0)) || !cell_is_number(table_cell(row, 1));
}

/* Lines such as `nodes 4` or `*Vertices 4`: a word that starts no other line, and a number. */
static bool refuse_header(table in) {
    enum { MOST_LINES = 4 };
    table first = in;
    if (!table_next(&first) || first.count < 2)
        return true;
    const cell word = first.cells[cell_is_number(first.cells[0])];
    if (cell_is(word, "*Vertices") || cell_is(word, "*Network"))
        return table_fail(&first, "this is a Pajek file; save it as GML or as a list of edges");
    if (cell_is_number(first.cells[0]) == cell_is_number(first.cells[1]) || cell_length(word) == 0)
        return true;
    size_t wordy = 1, plain = 0;
    for (in = first; table_next(&in);) {
        if (cells_match(in.cells[0], word) || cells_match(table_cell(&in, 1), word) ||
            (has_word(&in) && (plain > 0 || ++wordy > MOST_LINES)))
            return true;
        plain += !has_word(&in);
    }
    return plain <= wordy + 1 ||
           table_fail(&first,
                      "\"%.*s\" would be a node among numbers; if this line is a header, "
                      "delete it; " IF_AN_EDGE,
                      CELL_SHOWN(word));
}

bool edge_counts_read(table *in, matrix_file *out, size_t *promised, pool *scratch) {
    return refuse_header(*in) && read_counts(in, out, promised, scratch) &&
           pool_ok(scratch, in->error);
}
