#include "io/text/scanner.h"

#include "base/numbers.h"

#include <math.h>
#include <strings.h>
#include <utf8proc.h>

bool scanner_open(scanner *in, pool *owner, text_source source, settle_error *error) {
    *in = (scanner){.comment = '#', .error = error};
    if (!text_file_read(&in->file, owner, source, error))
        return false;
    in->word = in->at = in->file.begin;
    return true;
}

static size_t wide_space_at(const char *at) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t bytes = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &code);
    const bool blank = bytes > 0 && (utf8proc_category(code) == UTF8PROC_CATEGORY_ZS ||
                                     utf8proc_category(code) == UTF8PROC_CATEGORY_CF);
    return blank ? (size_t)bytes : 0;
}

/* The bytes of white space, of any script, that start at `at`: one character's, or 0. */
static inline size_t space_at(const char *at) {
    return (unsigned char)*at < 0x80 ? *at && *at <= ' ' : wide_space_at(at);
}

static const char *next_word(const scanner *in) {
    for (const char *at = in->at;;) {
        const size_t skipped = *at == in->comment ? strcspn(at, "\n") : space_at(at);
        if (!skipped)
            return at;
        at += skipped;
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
    in->word = at;
    while ((signed char)*at > '%') /* as all of a number is, and no comment's mark */
        at++;
    while (*at && *at != in->comment && !space_at(at))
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

static bool refuse_word(const scanner *in, const char *what) {
    return scanner_fail(in, "expected %s, found \"%.*s\"%s", what, shown_length(in), in->word,
                        memchr(in->word, ',', (size_t)(in->at - in->word))
                            ? " (numbers here take a decimal point, and spaces between them)"
                            : "");
}

bool scan_number(scanner *in, const char *what, double *out) {
    return scan_word(in, what) && (number_parse(in->word, in->at, out) || refuse_word(in, what));
}

bool scan_potential(scanner *in, double *out) {
    if (!scan_word(in, "a potential"))
        return false;
    if (!number_parse_log(in->word, in->at, out))
        return refuse_word(in, "a potential");
    if (fabs(*out) <= MAX_MAGNITUDE || *out == -INFINITY)
        return true;
    return scanner_fail(in, "the potential %.*s is %s", shown_length(in), in->word,
                        *in->word == '-' ? "negative (a .uai of logs must be named .LG)"
                        : isfinite(*out) ? "out of range"
                                         : "not finite");
}

bool scan_log_potential(scanner *in, double *out) {
    return scan_number(in, "a log potential", out) &&
           (fabs(*out) <= MAX_MAGNITUDE || *out == -INFINITY ||
            scanner_fail(in, "the log potential %.*s must be within %g, or -inf for a zero",
                         shown_length(in), in->word, MAX_MAGNITUDE));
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
