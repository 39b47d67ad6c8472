/* Rows of cells, as spreadsheets, pandas, R and scripts write them. The separator is found from the
 * text. Blank rows, comments (# or %), and a title above or a note below the table are
 * passed over. */
#ifndef SETTLE_IO_TABLE_H
#define SETTLE_IO_TABLE_H

#include "io/text_file.h"

typedef struct {
    const char *begin, *end; /* trimmed, and inside any quotes */
    bool quoted;
} cell;

/* Copy one to go back to where it was. */
typedef struct {
    text_file file;
    settle_error *error;
    char separator;       /* ' ' for any run of white space */
    const char *row, *at; /* the row last read starts at `row`, and the next at `at` */
    const char *limit;    /* of the table, before any note */
    size_t margin;        /* empty columns at the left */
    cell *cells;
    size_t room;
    size_t count; /* up to the last cell that is not empty */
    char decimal; /* the mark seen so far, or 0 */
} table;

bool table_open(table *in, pool *owner, const char *path, settle_error *error);
/* False at the end. */
bool table_next(table *in);

static inline size_t cell_length(cell one) {
    return (size_t)(one.end - one.begin);
}
/* Cell `column` of the row last read; past its end, an empty one. */
cell table_cell(const table *in, size_t column);
bool cell_is(cell one, const char *word);
/* Whether it is a number, with either decimal mark. */
bool cell_number(cell one, double *out);
/* Appends the text, with doubled quotes made single. */
void cell_text(cell one, text *out);

/* Refuses an empty cell, text, NaN, and a second kind of decimal mark, naming the cell. */
bool table_number(table *in, size_t column, double *out);
#define table_fail(in, ...) fail_at(&(in)->file, (in)->row, (in)->error, __VA_ARGS__)

/* Appends a cell of a CSV file. Text that a spreadsheet would run as a formula gets a '
 * in front. */
void csv_add_text(text *out, const char *words);

#endif
