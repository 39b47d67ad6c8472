/* Rows of cells, as spreadsheets, pandas, R and scripts write them. The separator is found from the
 * text. Blank rows, comments (# or %), and a title above or a note below the table are
 * passed over. */
#ifndef SETTLE_IO_TEXT_TABLE_H
#define SETTLE_IO_TEXT_TABLE_H

#include "base/numbers.h"
#include "io/text/text_file.h"

typedef struct {
    const char *begin, *end; /* trimmed, and inside any quotes */
    bool quoted;
} cell;

/* Copy one to go back to where it was. */
typedef struct {
    text_file file;
    warning_list *warnings;
    settle_error *error;
    char separator;                 /* ' ' for any run of white space */
    const char *row, *at;           /* the row last read starts at `row`, and the next at `at` */
    const char *limit;              /* of the table, before any note */
    size_t margin;                  /* empty columns at the left */
    size_t usual;                   /* the cells in most rows */
    bool hash_names, percent_names; /* whether names here may start with a comment's mark */
    cell *cells;
    size_t room;
    size_t count; /* up to the last cell that is not empty */
    char decimal; /* the mark seen so far, or 0 */
} table;

bool table_open(table *in, pool *owner, text_source source, warning_list *warnings,
                settle_error *error);
/* False at the end. */
bool table_next(table *in);
/* Reads the line at in->at as a row, even if it is blank or a comment. Returns its count of cells,
 * of which those that have room are stored. */
size_t table_split(table *in);
/* The mark that starts the line at in->at, # or %; else NULL. */
const char *table_mark(const table *in);
/* Whether that line is a row all the same, whose first name starts with the mark. */
bool table_takes_marked(const table *in, const char *mark);

static inline size_t cell_length(cell one) {
    return (size_t)(one.end - one.begin);
}
/* Cell `column` of the row last read; past its end, an empty one. */
cell table_cell(const table *in, size_t column);
/* These two ignore case. `words` ends with NULL. */
bool cell_is_one_of(cell one, const char *const *words);
bool cell_is(cell one, const char *word);
/* Whether it is a number, with either decimal mark. */
bool cell_number(cell one, double *out);
static inline bool cell_is_number(cell one) {
    return cell_number(one, &(double){0});
}
static inline bool cells_match(cell a, cell b) {
    return cell_length(a) == cell_length(b) && memcmp(a.begin, b.begin, cell_length(a)) == 0;
}
/* Whether a comment's mark, with this after it, could be the start of a name. */
bool starts_a_name(const char *mark);
/* Appends the text, with doubled quotes made single. */
void cell_text(cell one, text *out);

/* Refuses an empty cell, text, NaN, and a second kind of decimal mark, naming the cell. */
bool table_number(table *in, size_t column, double *out);
#define table_fail(in, ...) fail_at(&(in)->file, (in)->row, (in)->error, __VA_ARGS__)
#define table_warn(in, ...) warn_at(&(in)->file, (in)->row, (in)->warnings, __VA_ARGS__)
/* For "%.*s" in a message. */
#define CELL_SHOWN(one) (int)size_min(cell_length(one), 40), (one).begin

/* Appends a cell of a CSV file. Text that a spreadsheet would run as a formula gets a '
 * in front. */
void csv_add_text(text *out, const char *words);

#endif
