#include "io/models/case_reader.h"

#include "base/numbers.h"
#include "base/options.h"
#include "model/names.h"

enum { MOST_TITLES = 40 }; /* lines above the heading */
#define PASSED_OVER UINT32_MAX

static text_span cell_span(case_reader *self, cell one) {
    if (!one.quoted || !memchr(one.begin, '"', cell_length(one)))
        return (text_span){one.begin, one.end};
    self->unquoted.length = 0;
    cell_text(one, &self->unquoted);
    return span_of(text_string(&self->unquoted));
}

/* csv_add_text() puts a quote before a name that a spreadsheet would run. */
static text_span unguarded(text_span name) {
    name.begin += span_length(name) > 1 && *name.begin == '\'' && strchr("=+-@", name.begin[1]);
    return name;
}

static bool read_piece(case_reader *self, settle_error *error) {
    if (!text_stream_next(&self->stream, error))
        return false;
    self->in.file = self->stream.piece;
    self->in.at = self->in.file.begin;
    return true;
}

/* Splits the line at hand, with room for all its cells and for one more that is empty. */
static size_t split_whole(case_reader *self, table *in) {
    const size_t room = strcspn(in->at, "\n") + 2;
    if (!pool_grow(self->owner, self->in.cells, room))
        return 0;
    in->cells = self->in.cells;
    in->room = room;
    return in->count = size_min(table_split(in), room);
}

static size_t variables_named(case_reader *self, table in) {
    size_t found = 0;
    for (size_t i = 0, count = split_whole(self, &in); i < count; i++)
        found += find_typed_variable(self->graph, unguarded(cell_span(self, in.cells[i])),
                                     &(uint32_t){0}, NULL);
    return found;
}

/* The heading is the first line that names a variable, and its separator the one under which it
 * names the most. */
static void find_heading(case_reader *self) {
    table line = self->in;
    self->in.separator = ',';
    for (size_t titles = 0, most = 0; most == 0 && *line.at && titles < MOST_TITLES; titles++) {
        const char *mark = table_mark(&line);
        for (const char *each = mark && !starts_a_name(mark) ? "" : ",;\t| "; *each; each++) {
            line.separator = *each;
            const size_t found = variables_named(self, line);
            table words = line;
            if (found <= most || (*each == ' ' && found < split_whole(self, &words)))
                continue;
            most = found;
            self->in.at = line.at;
            self->in.separator = *each;
        }
        line.at += strcspn(line.at, "\n");
        line.at += *line.at == '\n';
    }
}

/* pandas and R write their row names under an empty heading. */
static bool is_passed_over(const case_reader *self, text_span heading) {
    const char *others = self->asked->cases.other_columns;
    for (text_span name; next_name(&others, &name);)
        if (span_length(name) == span_length(heading) &&
            memcmp(name.begin, heading.begin, span_length(name)) == 0)
            return true;
    return span_length(heading) == 0 || starts_with(heading.begin, "Unnamed: ");
}

static bool read_heading(case_reader *self, settle_error *error) {
    const factor_graph *graph = self->graph;
    table *in = &self->in;
    find_heading(self);
    self->headings = split_whole(self, in);
    uint32_t *columns = pool_array(self->owner, uint32_t, self->headings);
    self->place = pool_array(self->owner, uint32_t, self->headings);
    self->batch.columns = columns;
    if (!pool_ok(self->owner, error))
        return false;
    if (self->headings == 0)
        return table_fail(in, "a table of cases starts with a row of variables' names");
    for (size_t i = 0; i < self->headings; i++) {
        const text_span name = unguarded(cell_span(self, in->cells[i]));
        settle_error cause;
        self->place[i] = is_passed_over(self, name) ? PASSED_OVER : (uint32_t)self->batch.width;
        if (self->place[i] != PASSED_OVER &&
            !find_typed_variable(graph, name, &columns[self->batch.width++], &cause))
            return table_fail(in,
                              "column %zu: %s. To pass a column over, give its name to --ignore "
                              "or problem.ignore",
                              i + 1, cause.message);
    }
    in->room = self->headings + 1;
    self->quoted_heading = in->cells[0].quoted;
    return variables_check(graph, columns, self->batch.width, error) ||
           (text_file_locate(&in->file, in->row, error), false);
}

/* Every variable that some sample observes is a column. */
static bool find_sample_columns(case_reader *self, settle_error *error) {
    const sample_list *all = &self->asked->seen.samples;
    uint32_t *columns = pool_array(self->owner, uint32_t, self->graph->variables);
    self->place = pool_array(self->owner, uint32_t, self->graph->variables);
    self->batch.columns = columns;
    if (!pool_ok(self->owner, error))
        return false;
    memset(self->place, 0xFF, self->graph->variables * sizeof *self->place);
    for (size_t i = 0; i < all->first[all->count]; i++)
        if (self->place[all->pairs[i][0]] == PASSED_OVER) {
            self->place[all->pairs[i][0]] = (uint32_t)self->batch.width;
            columns[self->batch.width++] = all->pairs[i][0];
        }
    return true;
}

bool cases_open(case_reader *self, pool *owner, const factor_graph *graph, const question *asked,
                settle_error *error) {
    const case_source *source = &asked->cases;
    *self = (case_reader){.graph = graph,
                          .asked = asked,
                          .owner = owner,
                          .in = {.error = error},
                          .unquoted = {owner}};
    if (source->file)
        return text_stream_open(&self->stream, owner,
                                (text_source){source->file, source->encoding, source->content},
                                error) &&
               read_piece(self, error) && read_heading(self, error);
    if (!source->held)
        return find_sample_columns(self, error);
    self->batch = *source->held;
    self->batch.count = 0;
    return true;
}

/* A spreadsheet in much of the world writes the state 2.5 as 2,5. But 2,500 may be thousands. */
static text_span with_decimal_point(text_span name, short_text *room) {
    const size_t length = span_length(name);
    const char *comma = memchr(name.begin, ',', length);
    if (!comma || name.end - comma == sizeof ",000" - 1 || length >= sizeof room->text)
        return name;
    memcpy(room->text, name.begin, length);
    room->text[comma - name.begin] = '.';
    room->text[length] = '\0';
    return number_parse(room->text, room->text + length, &(double){0}) ? span_of(room->text) : name;
}

static bool read_state(case_reader *self, size_t heading, int32_t *row) {
    static const char *const missing[] = {"NA",   "?",    "N/A", "NaN", "#N/A",
                                          "<NA>", "null", "*",   NULL};
    const factor_graph *graph = self->graph;
    const uint32_t variable = self->batch.columns[self->place[heading]];
    const cell one = table_cell(&self->in, heading);
    const text_span name = cell_span(self, one);
    uint32_t state = 0;
    settle_error cause;
    if (cell_length(one) == 0)
        return true;
    if (!has_state(graph, variable, name, &state)) {
        if (cell_is_one_of(one, missing))
            return true;
        if (!find_state(graph, variable, unguarded(name), &state, &cause) &&
            !find_state(graph, variable, with_decimal_point(name, &(short_text){""}), &state, NULL))
            return table_fail(&self->in, "column %zu: %s", heading + 1, cause.message);
    }
    row[self->place[heading]] = (int32_t)state;
    return true;
}

static size_t separators_in(const table *in) {
    size_t count = 0;
    for (const char *at = in->row; at < in->at; at++)
        count += *at == in->separator;
    return count;
}

static bool read_row(case_reader *self, int32_t *row) {
    table *in = &self->in;
    if (self->quoted_heading && in->count == self->headings + 1 &&
        in->cells[0].quoted) /* R's row name */
        memmove(in->cells, in->cells + 1, --in->count * sizeof *in->cells);
    if (in->count > self->headings)
        return table_fail(in, "this row has %zu cells, and the heading has %zu", in->count,
                          self->headings);
    if (in->count < self->headings &&
        (in->separator == ' ' || separators_in(in) + 1 < self->headings))
        return table_fail(in,
                          "this row ends before the last of the heading's %zu columns; a cell "
                          "that is missing needs its separator, or NA",
                          self->headings);
    for (size_t i = 0; i < self->headings; i++)
        if (self->place[i] != PASSED_OVER && !read_state(self, i, row))
            return false;
    return true;
}

/* A row of separators alone is a case that observes nothing, as is a blank line under a heading of
 * one column. But a spreadsheet also writes such rows below its table, and there they are none. */
static bool skip_blank_lines(case_reader *self, settle_error *error) {
    table *in = &self->in;
    const char blanks[] = {' ', '\r', in->separator, '\0'};
    for (;;) {
        if (!*in->at && !read_piece(self, error))
            return false;
        const char *end = in->at + strspn(in->at, blanks), *mark = table_mark(in);
        const bool comment = mark && (unsigned char)mark[1] <= ' ',
                   has_cells = end > in->at + strspn(in->at, " \r");
        if (!comment && *end && *end != '\n')
            return true;
        if (!*in->at) {
            self->blank_lines = 0;
            return true;
        }
        self->blank_lines += !comment && (self->headings == 1 || has_cells);
        end += strcspn(end, "\n");
        in->at = end + (*end == '\n');
    }
}

/* A case that observes nothing so far; NULL if there is no room. */
static int32_t *add_row(case_reader *self) {
    settle_cases *batch = &self->batch;
    if (!pool_grow(self->owner, self->states, (batch->count + 1) * batch->width + 1))
        return NULL;
    batch->states = self->states;
    return memset(self->states + batch->count++ * batch->width, 0xFF,
                  batch->width * sizeof *self->states);
}

static bool take_samples(case_reader *self, size_t most, settle_error *error) {
    const sample_list *all = &self->asked->seen.samples;
    for (int32_t *row;
         self->batch.count < most && self->taken < all->count && (row = add_row(self));)
        sample_observe(all, self->taken++, self->place, row);
    return pool_ok(self->owner, error);
}

static bool read_rows(case_reader *self, size_t most, settle_error *error) {
    while (self->batch.count < most) {
        if (!skip_blank_lines(self, error))
            return false;
        if (!*self->in.at)
            return true;
        int32_t *row = add_row(self);
        if (!row)
            return pool_ok(self->owner, error);
        if (self->blank_lines > 0) {
            self->blank_lines--;
            continue;
        }
        self->in.count = table_split(&self->in);
        if (!read_row(self, row))
            return false;
    }
    return true;
}

bool cases_next(case_reader *self, size_t most, settle_error *error) {
    const settle_cases *held = self->asked->cases.held;
    self->batch.count = 0;
    self->in.error = error;
    if (self->asked->cases.file)
        return read_rows(self, most, error);
    if (!held)
        return take_samples(self, most, error);
    self->batch.states = held->states + self->taken * held->width;
    self->batch.count = size_min(most, held->count - self->taken);
    self->taken += self->batch.count;
    return true;
}
