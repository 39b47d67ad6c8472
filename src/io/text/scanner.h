/* Words separated by white space; # starts a comment. `what` names the thing expected,
 * for errors. */
#ifndef SETTLE_IO_TEXT_SCANNER_H
#define SETTLE_IO_TEXT_SCANNER_H

#include "io/text/text_file.h"

#include <stdint.h>

typedef struct {
    text_file file;
    const char *word, *at; /* the last word read is [word, at) */
    char comment;
    settle_error *error;
} scanner;

bool scanner_open(scanner *in, pool *owner, text_source source, settle_error *error);

bool scan_word(scanner *in, const char *what);
bool scanned_word_is(const scanner *in, const char *word);
bool scan_number(scanner *in, const char *what, double *out);
/* Reads a potential, and gives its log. */
bool scan_potential(scanner *in, double *out);
bool scan_log_potential(scanner *in, double *out);
bool scan_count(scanner *in, const char *what, size_t low, size_t high, uint32_t *out);
/* Refuses a count of things, of `words_each`, that the rest of the file could not hold. */
bool scanner_can_hold(const scanner *in, size_t count, size_t words_each, const char *things);

bool scanner_at_end(scanner *in);
bool scanner_at_line_end(scanner *in);
size_t scanner_words_left(scanner in);
/* Refuses anything after `last`. */
bool scanner_finish(scanner *in, const char *last);

#define scanner_fail(in, ...) fail_at(&(in)->file, (in)->word, (in)->error, __VA_ARGS__)
#define scanner_warn(in, warnings, ...) warn_at(&(in)->file, (in)->word, warnings, __VA_ARGS__)
/* Locates an error that is already set. */
#define scanner_blame(in) (text_file_locate(&(in)->file, (in)->word, (in)->error), false)

#endif
