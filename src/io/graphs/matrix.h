/* Square matrices and graphs: Matrix Market, GML, DIMACS, tables and edge lists. */
#ifndef SETTLE_IO_GRAPHS_MATRIX_H
#define SETTLE_IO_GRAPHS_MATRIX_H

#include "io/text/table.h"
#include "model/interaction.h"

#define IF_AN_EDGE "if it is an edge, put the headings source and target above it"

/* What a file holds, before it is made symmetric. */
typedef struct {
    pool *owner;
    warning_list *warnings;
    /* Optional: problem.missing, the weight of an edge whose cell is empty; NaN if it is not set.
     */
    const double *missing;
    size_t size;
    reals dense; /* size x size, or empty and then: */
    weighted_pair *pairs;
    size_t pair_count;
    pair_meaning meaning;
    bool is_qubo;          /* the file says so */
    const char *variables; /* "bits" or "spins", if it says which */
    const char **names;    /* by node; NULL if they are only numbered */
    size_t first_id;       /* the number of node 0, then */
} matrix_file;

typedef enum { TABLE_UNKNOWN, TABLE_MATRIX, TABLE_EDGES } table_form;

/* Of an edge list, counted from 0: the two ends, and the weight if there is one. */
typedef struct {
    size_t count, at[3];
} edge_columns;

bool matrix_market_read(text_source source, matrix_file *out, settle_error *error);
bool gml_read(text_source source, matrix_file *out, settle_error *error);
bool matrix_table_read(text_source source, table_form form, edge_columns columns, matrix_file *out,
                       settle_error *error);
/* Whether a file that was opened as a table has a problem line, as DIMACS's and qbsolv's do. */
bool is_dimacs(table in);
bool dimacs_read(table in, matrix_file *out);
/* From a table that is known to be an edge list. */
bool edge_list_read(table in, edge_columns columns, matrix_file *out, pool *scratch);
/* Passes over a line of counts. If the nodes are numbered by it, sets out->size and `promised`. */
bool edge_counts_read(table *in, matrix_file *out, size_t *promised, pool *scratch);
/* Passes over an edge list's headings, if it has any, and sets the columns if none were given. A
 * list that was `counted` had a line of counts, which vouches for its first row. */
bool edge_headings_read(table *in, bool counted, edge_columns *columns, pool *scratch);
/* Whether a heading or an attribute is called as weights are: score, or match_probability. */
bool ends_in_a_weight(cell heading);
/* Whether the first row could only head an edge list. It takes more to show that of a table that
 * could be a `square` matrix. */
bool edge_headings_are_plain(table in, bool square, pool *scratch);

bool cell_is_whole(cell one, double *out);
bool matrix_add_pair(matrix_file *out, weighted_pair pair, settle_error *error);
/* Gives the pairs' nodes new numbers, by their old ones. */
void matrix_renumber(matrix_file *out, const uint32_t *number);

#endif
