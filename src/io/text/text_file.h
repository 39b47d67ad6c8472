/* Text as editors, Windows and spreadsheets save it. */
#ifndef SETTLE_IO_TEXT_TEXT_FILE_H
#define SETTLE_IO_TEXT_TEXT_FILE_H

#include "base/files.h"
#include "base/warnings.h"

#include <iconv.h>

typedef struct {
    const char *path;
    /* A name that iconv knows, which a byte-order mark overrides. NULL is UTF-8, for a file that
     * problem.encoding does not govern. */
    const char *encoding;
    text_span content; /* as a file_source's; it is not gzipped */
} text_source;

static inline text_source as_text(file_source file, const char *encoding) {
    return (text_source){file.path, encoding, file.content};
}

typedef struct {
    const char *path;
    const char *begin, *end; /* *end is NUL, and no byte before it is */
    size_t earlier_lines;    /* if this is a piece of the file */
} text_file;

/* Gives UTF-8 with no byte-order mark and no lone CR, from a file that may be gzipped. */
bool text_file_read(text_file *out, pool *owner, text_source source, settle_error *error);

/* The same in pieces of whole lines, for a file of any length. */
typedef struct {
    byte_stream bytes;
    text_source source;
    const char *encoding; /* that is in use */
    iconv_t converter;
    text raw, decoded, lines; /* each holds what has not yet gone on to the next */
    text_file piece;          /* empty at the end; it lasts until the next is read */
} text_stream;

bool text_stream_open(text_stream *in, pool *owner, text_source source, settle_error *error);
bool text_stream_next(text_stream *in, settle_error *error);

size_t text_file_line(const text_file *file, const char *at);
/* Puts "path:line: " before an error's message. */
void text_file_locate(const text_file *file, const char *at, settle_error *error);
#define fail_at(file, at, error, ...)                                                              \
    (error_set(error, SETTLE_ERROR_INPUT, __VA_ARGS__), text_file_locate(file, at, error), false)
#define warn_at(file, at, warnings, format, ...)                                                   \
    warning_add(warnings, "%s:%zu: " format, (file)->path, text_file_line(file, at), __VA_ARGS__)

bool is_utf8(const char *bytes, size_t count);

#endif
