/* What tells an edge list's headings from an edge. */
#ifndef SETTLE_IO_GRAPHS_EDGE_HEADINGS_H
#define SETTLE_IO_GRAPHS_EDGE_HEADINGS_H

#include "io/text/headings.h"

typedef enum { AN_EDGE, HEADINGS, EITHER } row_kind;

/* Reads the first row as if it were headings, and says whether it is. */
row_kind edge_first_row_read(table in, headings *row, pool *scratch);
/* Whether they have a source and a target, or the like; if so, in which columns. */
bool headings_name_ends(const headings *all, size_t ends[2]);
/* As user_a and user_b, id1 and id2, i and j, id_l and id_r, or from_id and to_id do. */
bool headings_make_a_pair(cell a, cell b);
bool cell_has_digit(cell one);

#endif
