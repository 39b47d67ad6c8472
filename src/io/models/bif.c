/* The Bayesian Interchange Format:
 *
 *     variable wet { type discrete [ 2 ] { yes, no }; }
 *     probability ( wet | rain ) { (yes) 0.9, 0.1; default 0.2, 0.8; }
 *
 * In a flat `table` the child varies slowest, and the last parent fastest. */
#include "base/numbers.h"
#include "io/models/tokens.h"

#include <math.h>

typedef struct {
    token_reader in;
    bool tables; /* the first pass reads the variables, and the second their tables */

    /* The list last read. */
    text_span *names;
    size_t count;
    text_span whole; /* if it could be one name with spaces in it; else empty */
    bool has_quotes;

    double *numbers;
    size_t number_count;
} reader;

/* Reads names up to one of the marks in `closers`. Commas part them, if there are any. */
static bool read_names(reader *self, const char *closers, const char *what) {
    token_reader *in = &self->in;
    bool commas = false, quotes = false;
    size_t length = 0;
    token_reader ahead = *in;
    for (int depth = 0; token_next(&ahead); length++) {
        if (!ahead.last.quoted && depth <= 0 && strchr(closers, *ahead.last.text.begin))
            break;
        if (token_is(&ahead, "}") || (token_is(&ahead, ";") && *closers != '}'))
            return token_refuse(&ahead, what);
        depth += *closers == ')' ? token_is(&ahead, "(") - token_is(&ahead, ")") : 0;
        commas |= token_is(&ahead, ",");
        quotes |= ahead.last.quoted;
    }
    if (!*ahead.last.text.begin)
        return token_refuse(&ahead, what);
    if (!pool_grow(&in->net->scratch, self->names, length + 1))
        return pool_ok(&in->net->scratch, in->net->error);

    self->count = 0;
    for (bool continues = false; length-- > 0;) {
        const char *previous = in->at;
        token_next(in);
        if (continues && !in->last.quoted && !token_is(in, ",") &&
            (commas || in->last.text.begin == previous))
            self->names[self->count - 1].end = in->last.text.end;
        else if (!token_is(in, ","))
            self->names[self->count++] = token_name(in, in->last);
        continues = !in->last.quoted && !token_is(in, ",");
    }
    self->whole = self->count > 0 && !commas && !quotes
                      ? (text_span){self->names[0].begin, self->names[self->count - 1].end}
                      : span_of("");
    self->has_quotes = quotes;
    *in = ahead;
    return true;
}

static void take_as_one_name(reader *self) {
    if (span_length(self->whole) == 0)
        return;
    self->names[0] = self->whole;
    self->count = 1;
}

/* pgmpy parts names by a comma and a space, and quotes none. So a comma with no space after it, as
 * in 1,000, is inside a name; and so is one in brackets, as in the interval (0, 5]. */
static void join_at_inner_commas(reader *self) {
    size_t kept = 0;
    int depth = 0;
    for (size_t i = 0; i < self->count; i++) {
        const text_span piece = self->names[i];
        if (kept > 0 && (depth > 0 || piece.begin == self->names[kept - 1].end + 1))
            self->names[kept - 1].end = piece.end;
        else
            self->names[kept++] = piece;
        for (const char *at = piece.begin; at < piece.end; at++)
            depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    }
    self->count = kept;
}

/* A property is free text, in which a quote need not be closed. */
static bool skip_property(token_reader *in) {
    const char *at = in->at;
    for (; *at && *at != ';'; at++)
        if (*at == '"' && at[1 + strcspn(at + 1, "\"\n")] == '"')
            at += 1 + strcspn(at + 1, "\"");
    in->at = at;
    return token_expect(in, ";");
}

static bool read_states(reader *self) {
    token_reader *in = &self->in;
    const char *at = in->last.text.begin;
    double promised = 0;
    if (!token_expect(in, "discrete") || !token_expect(in, "["))
        return false;
    if (!token_next(in) || !number_parse(in->last.text.begin, in->last.text.end, &promised))
        return token_refuse(in, "the number of states");
    if (!token_expect(in, "]") || !token_expect(in, "{") || !read_names(self, "}", "\"}\""))
        return false;
    if (promised == 1)
        take_as_one_name(self);
    const size_t listed = self->count;
    if (promised < (double)listed && !self->has_quotes)
        join_at_inner_commas(self);
    if (promised != (double)self->count)
        return network_fail(in->net, at, "%g states are promised, and %zu are listed%s", promised,
                            listed,
                            promised < (double)listed
                                ? ". A name with a comma in it needs quotes, which pgmpy leaves "
                                  "out; save the network as XMLBIF instead"
                                : "");
    for (size_t i = 0; !self->tables && i < self->count; i++)
        if (!network_add_state(in->net, self->names[i], at))
            return false;
    token_accept(in, ";");
    return true;
}

static bool read_declaration(reader *self, bool is_variable) {
    token_reader *in = &self->in;
    const char *at = in->last.text.begin;
    bool ok = read_names(self, "{", "\"{\"");
    take_as_one_name(self);
    if (ok && is_variable && !self->tables)
        ok = self->count == 1 ? network_add_variable(in->net, self->names[0], at)
                              : network_fail(in->net, at, "a variable needs one name");
    while (ok && !token_accept(in, "}"))
        ok = token_accept(in, "property") ? skip_property(in)
             : is_variable && token_accept(in, "type")
                 ? read_states(self)
                 : (token_next(in), token_refuse(in, "\"type\", \"property\" or \"}\""));
    return ok;
}

static bool read_numbers(reader *self) {
    token_reader *in = &self->in;
    for (self->number_count = 0; token_next(in) && !token_is(in, ";");) {
        if (token_is(in, ","))
            continue;
        if (!pool_grow(&in->net->scratch, self->numbers, self->number_count + 1))
            return pool_ok(&in->net->scratch, in->net->error);
        if (!network_probability(in->net, in->last.text, in->last.text.begin,
                                 &self->numbers[self->number_count++]))
            return false;
    }
    return token_is(in, ";") || token_refuse(in, "\";\"");
}

static bool read_flat_table(reader *self, family_table *family) {
    network_file *net = self->in.net;
    const char *at = self->in.last.text.begin;
    const size_t states = net->graph->cardinality[family_child(family)],
                 rows = family->size / states;
    if (!read_numbers(self) || !network_check_count(net, family, self->number_count, at))
        return false;
    for (size_t i = 0; i < family->size; i++)
        family->entries[i % rows * states + i / rows] = self->numbers[i];
    return true;
}

static bool read_row(reader *self, const family_table *family, double *row, const char *at) {
    network_file *net = self->in.net;
    const uint32_t child = family_child(family), states = net->graph->cardinality[child];
    if (!read_numbers(self))
        return false;
    if (self->number_count != states)
        return network_fail(net, at, "this row has %zu numbers, and %s has %u states",
                            self->number_count, variable_name(net->graph, child), states);
    if (!isnan(*row))
        return network_fail(net, at, "this row was given already");
    memcpy(row, self->numbers, states * sizeof *row);
    return true;
}

static bool has_marks_in_names(const factor_graph *graph, const family_table *family) {
    for (uint32_t slot = 0; slot + 1 < family->arity; slot++)
        for (uint32_t k = 0; k < graph->cardinality[family->scope[slot]]; k++)
            if (strpbrk(state_name(graph, family->scope[slot], k), ",();"))
                return true;
    return false;
}

/* Takes the longest of a variable's states that stands at `*at` with `mark` after it. */
static bool take_known_state(const factor_graph *graph, uint32_t variable, char mark,
                             const char **at, uint32_t *state) {
    const char *begin = *at + strspn(*at, " \t"), *longest = NULL;
    for (uint32_t k = 0; k < graph->cardinality[variable]; k++) {
        const char *name = state_name(graph, variable, k);
        if (!starts_with(begin, name))
            continue;
        const char *end = begin + strlen(name) + strspn(begin + strlen(name), " \t");
        if (*end == mark && (!longest || end > longest)) {
            longest = end;
            *state = k;
        }
    }
    *at = longest ? longest + 1 : *at;
    return longest != NULL;
}

/* Where names hold marks and have no quotes, only the declarations tell where each ends. */
static bool take_known_states(token_reader *in, const family_table *family, size_t *entry) {
    const factor_graph *graph = in->net->graph;
    const char *at = in->at;
    *entry = 0;
    for (uint32_t slot = 0, state = 0; slot + 1 < family->arity; slot++) {
        if (!take_known_state(graph, family->scope[slot], slot + 2 < family->arity ? ',' : ')', &at,
                              &state))
            return false;
        *entry = (*entry + state) * graph->cardinality[family->scope[slot + 1]];
    }
    in->at = at;
    return true;
}

static bool read_listed_states(reader *self, const family_table *family, size_t *entry) {
    network_file *net = self->in.net;
    const char *at = self->in.last.text.begin;
    if (!read_names(self, ")", "\")\""))
        return false;
    if (family->arity == 2)
        take_as_one_name(self);
    if (self->count + 1 != family->arity)
        return network_fail(net, at, "this row names %zu states, and %s has %u parents",
                            self->count, variable_name(net->graph, family_child(family)),
                            family->arity - 1);
    *entry = 0;
    for (uint32_t slot = 0, state = 0; slot < self->count; slot++) {
        if (!find_state(net->graph, family->scope[slot], self->names[slot], &state, net->error))
            return network_locate_error(net, at);
        *entry = (*entry + state) * net->graph->cardinality[family->scope[slot + 1]];
    }
    return true;
}

static bool read_named_row(reader *self, family_table *family, bool has_marks) {
    const char *at = self->in.last.text.begin;
    size_t entry = 0;
    return ((has_marks && take_known_states(&self->in, family, &entry)) ||
            read_listed_states(self, family, &entry)) &&
           read_row(self, family, family->entries + entry, at);
}

static bool read_rows(reader *self, family_table *family) {
    token_reader *in = &self->in;
    const size_t states = in->net->graph->cardinality[family_child(family)];
    double *usual = pool_copy(&in->net->scratch, family->entries, states, sizeof *usual);
    const bool has_marks = has_marks_in_names(in->net->graph, family);
    bool ok = pool_ok(&in->net->scratch, in->net->error);
    while (ok && !(token_next(in) && token_is(in, "}")))
        ok = token_is(in, "(")          ? read_named_row(self, family, has_marks)
             : token_is(in, "table")    ? read_flat_table(self, family)
             : token_is(in, "default")  ? read_row(self, family, usual, in->last.text.begin)
             : token_is(in, "property") ? skip_property(in)
                                        : token_refuse(in, "a row, \"table\" or \"}\"");
    for (size_t i = 0; ok && i < family->size; i++)
        family->entries[i] = isnan(family->entries[i]) ? usual[i % states] : family->entries[i];
    return ok;
}

static bool read_variable_names(reader *self, const char *closers) {
    if (!read_names(self, closers, "\")\""))
        return false;
    if (self->tables && find_variable(self->in.net->graph, self->whole, &(uint32_t){0}, NULL))
        take_as_one_name(self);
    return true;
}

/* Older files have no bar between the child and its parents. */
static bool read_probabilities(reader *self) {
    token_reader *in = &self->in;
    const char *at = in->last.text.begin;
    if (!token_expect(in, "(") || !read_variable_names(self, ")|"))
        return false;
    const bool barred = token_is(in, "|");
    if (barred)
        take_as_one_name(self);
    if (self->count == 0 || (barred && self->count > 1))
        return network_fail(in->net, at, "a table is of one variable");
    const text_span child = self->names[0];
    if ((barred && !read_variable_names(self, ")")) || !token_expect(in, "{"))
        return false;
    if (!self->tables) {
        while (token_next(in) && !token_is(in, "}"))
            if (token_is(in, "property") && !skip_property(in))
                return false;
        return true;
    }
    family_table *family =
        network_add_table(in->net, child, self->names + !barred, self->count - !barred, at);
    return family && read_rows(self, family);
}

static bool read_blocks(network_file *net, bool tables) {
    reader self = {{net, "{}()[];|,", .at = net->file.begin}, .tables = tables};
    token_reader *in = &self.in;
    bool ok = true;
    while (ok && token_next(in))
        ok = token_is(in, "probability") ? read_probabilities(&self)
             : token_is(in, "variable") || token_is(in, "network")
                 ? read_declaration(&self, token_is(in, "variable"))
                 : token_is(in, ";") ||
                       token_refuse(in, "\"network\", \"variable\" or \"probability\"");
    return ok;
}

bool parse_bif(network_file *net) {
    return read_blocks(net, false) && network_end_variables(net) && read_blocks(net, true);
}
