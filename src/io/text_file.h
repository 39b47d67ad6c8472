/* Text as editors, Windows and spreadsheets save it. */
#ifndef SETTLE_IO_TEXT_FILE_H
#define SETTLE_IO_TEXT_FILE_H

#include "base/text.h"
#include "base/warnings.h"

typedef struct {
    const char *path;
    const char *begin, *end; /* *end is NUL, and no byte before it is */
} text_file;

/* Gives UTF-8 with no byte-order mark and no lone CR, from UTF-8, UTF-16 or Windows-1252. */
bool text_file_read(text_file *out, pool *owner, const char *path, settle_error *error);

size_t text_file_line(const text_file *file, const char *at);
/* Puts "path:line: " before an error's message. */
void text_file_locate(const text_file *file, const char *at, settle_error *error);
#define fail_at(file, at, error, ...)                                                              \
    (error_set(error, SETTLE_ERROR_INPUT, __VA_ARGS__), text_file_locate(file, at, error), false)
#define warn_at(file, at, warnings, format, ...)                                                   \
    warning_add(warnings, "%s:%zu: " format, (file)->path, text_file_line(file, at), __VA_ARGS__)

bool is_utf8(const char *bytes, size_t count);

#endif
