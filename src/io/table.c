#include "io/table.h"

#include "base/numbers.h"

#include <math.h>
#include <strings.h>

enum { SAMPLED_LINES = 40, MOST_TITLES = 8 };

static const char NO_BREAK_SPACE[] = "\xC2\xA0", MINUS_SIGN[] = "\xE2\x88\x92";

static bool is_blank(char c, char separator) {
    return c == '\r' || c == ' ' || (c == '\t' && separator != '\t');
}

static cell trimmed(cell one) {
    for (;;) {
        if (one.begin < one.end && is_blank(*one.begin, 0))
            one.begin++;
        else if (one.begin < one.end && is_blank(one.end[-1], 0))
            one.end--;
        else if (cell_length(one) >= 2 && starts_with(one.begin, NO_BREAK_SPACE))
            one.begin += 2;
        else if (cell_length(one) >= 2 && starts_with(one.end - 2, NO_BREAK_SPACE))
            one.end -= 2;
        else
            return one;
    }
}

static bool ends_cell(char c, char separator) {
    return !c || c == '\n' || c == separator || (separator == ' ' && is_blank(c, ' '));
}

/* Reads one cell, and leaves *cursor at the separator or line end after it. */
static cell read_cell(const char **cursor, char separator) {
    const char *at = *cursor;
    while (is_blank(*at, separator))
        at++;
    if (*at == '"') {
        const char *close = strchr(at + 1, '"');
        while (close && close[1] == '"')
            close = strchr(close + 2, '"');
        const char *after = close ? close + 1 : at;
        while (separator != ' ' && is_blank(*after, separator))
            after++;
        *cursor = after;
        if (close && ends_cell(*after, separator))
            return trimmed((cell){at + 1, close, true});
    }
    const char *end = at;
    while (!ends_cell(*end, separator))
        end++;
    *cursor = end;
    return trimmed((cell){at, end, false});
}

/* Splits the line at in->at, and moves past it. Cells are stored only if there is room for them. */
static size_t split(table *in, char separator) {
    size_t count = 0;
    in->row = in->at;
    const char first = in->at[strspn(in->at, " \t")];
    if (first == '#' || first == '%')
        in->at += strcspn(in->at, "\n");
    for (size_t column = 0; *in->at && *in->at != '\n'; column++) {
        const cell one = read_cell(&in->at, separator);
        if (separator == ' ' && !one.quoted && *one.begin == '#')
            in->at += strcspn(in->at, "\n");
        else if (cell_length(one) > 0 && column >= in->margin)
            count = column + 1 - in->margin;
        if (column >= in->margin && column - in->margin < in->room)
            in->cells[column - in->margin] = one;
        in->at += *in->at == separator;
    }
    in->at += *in->at == '\n';
    return count;
}

bool table_next(table *in) {
    for (in->count = 0; in->count == 0 && in->at < in->limit;)
        in->count = split(in, in->separator);
    /* Read from another start, an unclosed quote can make a row wider than any that
     * was measured. */
    in->count = size_min(in->count, in->room);
    return in->count > 0;
}

/* How many of the first lines a separator splits, and whether it leaves the last with numbers
 * alone. */
static size_t lines_split(table in, char separator, bool *numeric) {
    size_t lines = 0;
    for (size_t seen = 0; *in.at && seen < SAMPLED_LINES;) {
        const size_t count = split(&in, separator);
        double value = 0;
        seen += count > 0;
        lines += count > 1;
        if (count > 0)
            *numeric = count > 1;
        for (size_t i = 0; i < size_min(count, in.room); i++)
            *numeric &= cell_number(in.cells[i], &value);
    }
    return lines;
}

static char find_separator(table *in) {
    if (strncasecmp(in->at, "sep=", 4) == 0 && in->at[4] &&
        strchr(",;\t|", in->at[4])) { /* Excel's own hint */
        const char named = in->at[4];
        in->at += strcspn(in->at, "\n");
        return named;
    }
    char best = ' ';
    bool numeric = false, spaced_numbers = false;
    const size_t spaced = lines_split(*in, ' ', &spaced_numbers);
    size_t most = spaced / 2;
    for (const char *each = "\t;|,"; *each; each++) {
        const size_t lines = lines_split(*in, *each, &numeric);
        if (lines <= most || (spaced_numbers && !numeric))
            continue;
        most = lines + (*each == ',' ? 0 : lines / 2); /* commas may be decimal, or part of names */
        best = *each;
    }
    return best;
}

/* A line of prose: one cell that is no number, or with spaces as the separator, words alone in a
 * count that the table's rows do not have. */
static bool is_prose(const table *in, size_t usual) {
    double value = 0;
    size_t filled = 0, numbers = 0;
    for (size_t i = 0; i < in->count; i++) {
        filled += cell_length(in->cells[i]) > 0;
        numbers += cell_number(in->cells[i], &value);
    }
    if (in->separator != ' ')
        return usual > 1 && filled == 1 && numbers == 0 && (usual > 2 || in->count == 1);
    return !cell_number(in->cells[0], &value) && (in->count > usual || in->count + 1 < usual) &&
           2 * numbers < in->count;
}

/* Finds the widest row, the usual width, and empty columns at the left. */
static size_t measure(table *in) {
    size_t usual = 0, votes = 0, widest = 1, margin = SIZE_MAX;
    for (table probe = *in; probe.at < probe.limit;) {
        probe.count = split(&probe, probe.separator);
        if (probe.count == 0)
            continue;
        size_t empty = 0;
        while (empty < size_min(probe.count, probe.room) && cell_length(probe.cells[empty]) == 0)
            empty++;
        margin = size_min(margin, empty);
        widest = size_max(widest, probe.count);
        if (votes == 0)
            usual = probe.count; /* Boyer and Moore's majority */
        votes += probe.count == usual ? 1 : SIZE_MAX;
        if (votes == 0)
            usual = size_max(usual, probe.count);
    }
    in->margin = margin == SIZE_MAX ? 0 : margin;
    in->room = widest;
    return usual - size_min(usual, in->margin);
}

static void cut_prose(table *in, size_t usual) {
    table probe = *in;
    for (size_t titles = 0; titles < MOST_TITLES && table_next(&probe) && is_prose(&probe, usual);
         titles++)
        in->at = probe.at;
    /* A note stands after a blank line; without one it could be a row that was cut short. */
    const char *end = in->file.end;
    while (end > in->at && strchr(" \t\r\n,;", end[-1]))
        end--;
    probe.at = end;
    while (probe.at > in->at && probe.at[-1] != '\n')
        probe.at--;
    const char *note = probe.at, *before = note;
    size_t breaks = 0;
    while (before > in->at && strchr(" \t\r\n,;", before[-1]))
        breaks += *--before == '\n';
    if (breaks > 1 && table_next(&probe) && is_prose(&probe, usual))
        in->limit = note;
}

bool table_open(table *in, pool *owner, const char *path, settle_error *error) {
    enum { FIRST_ROOM = 16 };
    *in = (table){.error = error, .cells = pool_array(owner, cell, FIRST_ROOM), .room = FIRST_ROOM};
    if (!pool_ok(owner, error) || !text_file_read(&in->file, owner, path, error))
        return false;
    in->row = in->at = in->file.begin;
    in->limit = in->file.end;
    in->separator = find_separator(in);
    const size_t usual = measure(in);
    if (!pool_grow(owner, in->cells, in->room))
        return pool_ok(owner, error);
    cut_prose(in, usual);
    return true;
}

cell table_cell(const table *in, size_t column) {
    return column < in->count ? in->cells[column] : (cell){in->row, in->row, false};
}

bool cell_is(cell one, const char *word) {
    return cell_length(one) == strlen(word) && strncasecmp(one.begin, word, strlen(word)) == 0;
}

bool cell_number(cell one, double *out) {
    if (number_parse(one.begin, one.end, out))
        return true;
    char copy[64];
    const bool typeset = cell_length(one) > 3 && starts_with(one.begin, MINUS_SIGN);
    one.begin += typeset ? 2 : 0;
    if (cell_length(one) >= sizeof copy)
        return false;
    for (size_t i = 0; i < cell_length(one); i++)
        copy[i] = (char)(typeset && i == 0 ? '-' : one.begin[i] == ',' ? '.' : one.begin[i]);
    return number_parse(copy, copy + cell_length(one), out);
}

void cell_text(cell one, text *out) {
    text_append(out, "", 0);
    for (const char *at = one.begin; at < one.end; at += one.quoted && *at == '"' ? 2 : 1)
        text_append(out, at, 1);
}

/* "1,234" and "1.234" are a thousand to some, so the mark must be known from elsewhere. */
static bool could_be_thousands(cell one, const char *mark) {
    const char *first = one.begin + (*one.begin == '-');
    return one.end - mark == 4 && mark > first && mark - first <= 3 && *first != '0';
}

bool table_number(table *in, size_t column, double *out) {
    const cell one = table_cell(in, column);
    const int shown = (int)size_min(cell_length(one), 40);
    if (shown == 0)
        return table_fail(in, "column %zu is empty; it needs a number", column + 1 + in->margin);
    if (!cell_number(one, out) || !(fabs(*out) <= MAX_MAGNITUDE))
        return table_fail(in,
                          "column %zu holds \"%.*s\"; it needs a plain, finite number within %g",
                          column + 1 + in->margin, shown, one.begin, MAX_MAGNITUDE);
    const char *mark = one.begin;
    while (mark < one.end && *mark != '.' && *mark != ',')
        mark++;
    if (mark == one.end)
        return true;
    if (in->decimal && in->decimal != *mark)
        return table_fail(in,
                          "column %zu holds \"%.*s\", and earlier numbers have '%c' as their "
                          "decimal mark; use one mark, and none for thousands",
                          column + 1 + in->margin, shown, one.begin, in->decimal);
    if (!in->decimal && *mark == ',' && in->separator != ';' && could_be_thousands(one, mark))
        return table_fail(in,
                          "column %zu holds \"%.*s\", whose comma may mark decimals or thousands; "
                          "save the numbers with a decimal point",
                          column + 1 + in->margin, shown, one.begin);
    in->decimal = *mark;
    return true;
}

void csv_add_text(text *out, const char *words) {
    double value = 0;
    const char start = words[strspn(words, " ")];
    const bool formula = start && strchr("=+-@\t\r", start) &&
                         !(number_parse(words, words + strlen(words), &value) && isfinite(value));
    const bool quoted = words[strcspn(words, ",;\"\t\r\n")] != '\0';
    text_add(out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (const char *at = words; *at; at++)
        text_append(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    if (quoted)
        text_add(out, "\"");
}
