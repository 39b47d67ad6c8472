#include "io/text/headings.h"

#include "base/dictionary.h"

/* Takes the row last read, with `shift` empty headings before it. */
static bool take_row(const table *row, size_t shift, headings *out) {
    out->count = size_min(row->count + shift, MOST_HEADINGS);
    out->wordy = true;
    for (size_t i = 0; i < out->count; i++) {
        out->of[i] = table_cell(row, i < shift ? row->count : i - shift);
        out->wordy &= i >= 4 || !cell_is_number(out->of[i]) || cell_length(row->cells[0]) == 0;
    }
    return out->wordy;
}

static bool rows_have_names(table body, size_t heading_count, pool *scratch) {
    dictionary names = {.owner = scratch};
    if (body.usual != heading_count + 1)
        return false;
    for (size_t row = 0; table_next(&body); row++)
        if (dictionary_add(&names, body.cells[0].begin, cell_length(body.cells[0])) != row)
            return false;
    return true;
}

bool headings_of_first_row(table in, headings *out, pool *scratch) {
    out->body = in;
    if (!table_next(&out->body))
        return false;
    if (take_row(&out->body, 0, out) && rows_have_names(out->body, out->body.count, scratch) &&
        table_next(&in))
        take_row(&in, 1, out);
    return true;
}

bool headings_of_comment(table in, headings *out) {
    out->body = in;
    if (!table_next(&in) || in.row == in.file.begin)
        return false;
    for (in.at = in.row - 1; in.at > in.file.begin && in.at[-1] != '\n';)
        in.at--;
    const char *mark = table_mark(&in);
    if (!mark)
        return false;
    in.at = mark + 1;
    in.count = table_split(&in);
    return in.count == in.usual && take_row(&in, 0, out);
}

size_t heading_find(const headings *all, size_t start, const char *const *words) {
    for (size_t i = start; i < all->count; i++)
        if (cell_is_one_of(all->of[i], words))
            return i;
    return NO_COLUMN;
}
