#include "io/scanner.h"

#include "base/numbers.h"
#include "model/factor_graph.h"

#include <math.h>
#include <strings.h>

bool scanner_open(scanner *in, pool *owner, const char *path, settle_error *error) {
    *in = (scanner){.comment = '#', .error = error};
    if (!text_file_read(&in->file, owner, path, error))
        return false;
    in->word = in->at = in->file.begin;
    return true;
}

static const char *next_word(const scanner *in) {
    for (const char *at = in->at;; at++) {
        if (*at == in->comment)
            at += strcspn(at, "\n");
        if ((unsigned char)*at > ' ' || !*at)
            return at;
    }
}

bool scanner_at_end(scanner *in) {
    return !*next_word(in);
}

bool scanner_at_line_end(scanner *in) {
    const char *next = next_word(in);
    return !*next || memchr(in->at, '\n', (size_t)(next - in->at));
}

static bool advance(scanner *in) {
    const char *at = next_word(in);
    if (!*at)
        return false;
    for (in->word = at; (unsigned char)*at > ' ' && *at != in->comment;)
        at++;
    in->at = at;
    return true;
}

size_t scanner_words_left(scanner in) {
    size_t count = 0;
    while (advance(&in))
        count++;
    return count;
}

bool scan_word(scanner *in, const char *what) {
    return advance(in) || scanner_fail(in, "the file ends where %s should be", what);
}

static int shown_length(const scanner *in) {
    return (int)size_min((size_t)(in->at - in->word), 40);
}

bool scanned_word_is(const scanner *in, const char *word) {
    return strlen(word) == (size_t)(in->at - in->word) &&
           strncasecmp(in->word, word, strlen(word)) == 0;
}

bool scan_number(scanner *in, const char *what, double *out) {
    if (!scan_word(in, what))
        return false;
    return number_parse(in->word, in->at, out) ||
           scanner_fail(in, "expected %s, found \"%.*s\"%s", what, shown_length(in), in->word,
                        memchr(in->word, ',', (size_t)(in->at - in->word))
                            ? " (numbers here take a decimal point, and spaces between them)"
                            : "");
}

bool scan_potential(scanner *in, double *out) {
    return scan_number(in, "a potential", out) &&
           (potential_to_log(*out, out, in->error) || scanner_blame(in));
}

bool scan_count(scanner *in, const char *what, size_t low, size_t high, uint32_t *out) {
    double value = 0;
    if (!scan_number(in, what, &value))
        return false;
    if (!(value >= (double)low && value <= (double)high) || value != (double)(uint32_t)value)
        return scanner_fail(in, "%s must be a whole number from %zu to %zu, not %.*s", what, low,
                            high, shown_length(in), in->word);
    *out = (uint32_t)value;
    return true;
}

bool scanner_can_hold(const scanner *in, size_t count, size_t words_each, const char *things) {
    return size_times(count, 2 * words_each) <= (size_t)(in->file.end - in->at) ||
           scanner_fail(
               in, "%zu %s are promised here, and the rest of the file is too short to hold them",
               count, things);
}

bool scanner_finish(scanner *in, const char *last) {
    return !advance(in) || scanner_fail(in, "\"%.*s\" follows %s; is a count too small?",
                                        shown_length(in), in->word, last);
}
