/* The headings of a table's columns. */
#ifndef SETTLE_IO_TEXT_HEADINGS_H
#define SETTLE_IO_TEXT_HEADINGS_H

#include "io/text/table.h"

enum { MOST_HEADINGS = 256, NO_COLUMN = MOST_HEADINGS };

typedef struct {
    cell of[MOST_HEADINGS]; /* by column; empty over an index */
    size_t count;
    bool wordy; /* they start with no numbers, or with the empty corner of pandas's index */
    table body; /* at the row after them */
} headings;

/* The first row as headings; false if there is none. Where the rows below have one cell more, and
 * no two start alike, they start with their names, as R writes them. */
bool headings_of_first_row(table in, headings *out, pool *scratch);
/* The same for a comment just above the first row, as numpy.savetxt and SNAP write headings; false
 * unless it has a word for each column. */
bool headings_of_comment(table in, headings *out);

/* The first column from `start` whose heading is one of the words, else NO_COLUMN. */
size_t heading_find(const headings *all, size_t start, const char *const *words);

#endif
