#include "io/text_file.h"

#include "base/numbers.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <utf8proc.h>

enum { PIECE = 1 << 20 }; /* bytes; even, so that it cuts no UTF-16 unit in two */

/* `unit` is the bytes of one code unit. One that stands for nothing is kept as the character of its
 * number if it is a byte, as browsers keep it, and else as U+FFFD. */
static bool decode(text raw, const char *encoding, size_t unit, text *out, settle_error *error) {
    size_t room = size_plus(size_times(raw.length, 3), 4), left = raw.length - raw.length % unit;
    if (!pool_grow(out->owner, out->data, room))
        return pool_ok(out->owner, error);
    char *to = out->data;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail(error, SETTLE_ERROR_SYSTEM, "cannot decode %s: %s", encoding, strerror(errno));
    while (iconv(converter, &raw.data, &left, &to, &room) == SIZE_MAX) {
        const size_t bytes =
            (size_t)utf8proc_encode_char(unit == 1 ? (uint8_t)*raw.data : 0xFFFD, (uint8_t *)to);
        to += bytes;
        room -= bytes;
        raw.data += unit;
        left -= unit;
    }
    iconv_close(converter);
    *to = '\0';
    out->length = (size_t)(to - out->data);
    return true;
}

bool is_utf8(const char *bytes, size_t count) {
    utf8proc_ssize_t step = 1;
    for (const uint8_t *at = (const uint8_t *)bytes, *end = at + count; at < end && step > 0;
         at += step > 0 ? step : 0) {
        while (at < end - 1 && *at < 0x80)
            at++;
        step = utf8proc_iterate(at, end - at, &(utf8proc_int32_t){0});
    }
    return step > 0;
}

static const char *what_it_is(const char *bytes) {
    if (starts_with(bytes, "\x1F\x8B") || starts_with(bytes, "BZh9") ||
        starts_with(bytes, "\xFD"
                           "7zXZ"))
        return "compressed; unpack it first";
    if (starts_with(bytes, "PK\3\4") || starts_with(bytes, "\xD0\xCF\x11"))
        return "an archive or a workbook; unpack it, or save it as CSV";
    return "not text";
}

static const char *wide_encoding_of(const text *raw) {
    const unsigned char *bytes = (const unsigned char *)raw->data;
    const bool wide = raw->length >= 4 && !bytes[0] != !bytes[1] && !bytes[0] == !bytes[2] &&
                      !bytes[1] == !bytes[3];
    if (!wide && !starts_with(raw->data, "\xFF\xFE") && !starts_with(raw->data, "\xFE\xFF"))
        return NULL;
    return bytes[0] == 0 || bytes[0] == 0xFE ? "UTF-16BE" : "UTF-16LE";
}

/* Points `out`, whose path is set, into `raw` or `converted`. */
static bool clean(text *raw, const char *wide_encoding, text *converted, text_file *out,
                  settle_error *error) {
    const bool converts =
        wide_encoding || (!memchr(raw->data, 0, raw->length) && !is_utf8(raw->data, raw->length));
    if (converts && !decode(*raw, wide_encoding ? wide_encoding : "WINDOWS-1252",
                            wide_encoding ? 2 : 1, converted, error))
        return fail_within(error, "%s: ", out->path);

    text *content = converts ? converted : raw;
    char *begin = content->data, *end = begin + content->length;
    if (memchr(begin, 0, content->length))
        return fail_input(error, "%s: this file is %s", out->path, what_it_is(raw->data));
    while (starts_with(begin, "\xEF\xBB\xBF"))
        begin += 3;
    if (end > begin && end[-1] == '\x1A')
        *--end = '\0'; /* DOS's end of file */
    for (char *at = strchr(begin, '\r'); at; at = strchr(at + 1, '\r'))
        if (at[1] != '\n')
            *at = '\n';
    out->begin = begin;
    out->end = end;
    return true;
}

bool text_file_read(text_file *out, pool *owner, const char *path, settle_error *error) {
    text raw = {.owner = owner}, converted = {.owner = owner};
    pool scratch = {0};
    byte_stream bytes;
    *out = (text_file){.path = path};
    const bool ok =
        stream_open(&bytes, &scratch, path, error) && stream_read_rest(&bytes, &raw, error);
    pool_free(&scratch);
    return ok && clean(&raw, wide_encoding_of(&raw), &converted, out, error);
}

bool text_file_from(text_file *out, pool *owner, const char *name, const void *bytes, size_t count,
                    settle_error *error) {
    text raw = {.owner = owner}, converted = {.owner = owner};
    *out = (text_file){.path = name};
    text_append(&raw, count ? bytes : "", count);
    return pool_ok(owner, error) && clean(&raw, wide_encoding_of(&raw), &converted, out, error);
}

bool text_stream_open(text_stream *in, pool *owner, const char *path, settle_error *error) {
    *in = (text_stream){.raw = {owner},
                        .lines = {owner},
                        .converted = {owner},
                        .piece = {.path = path, .begin = ""}};
    if (!stream_open(&in->bytes, owner, path, error) ||
        !stream_read(&in->bytes, PIECE, &in->raw, error))
        return false;
    in->wide_encoding = wide_encoding_of(&in->raw);
    return true;
}

/* The bytes of `raw` up to its last line end. A CR that comes last may be half of one. */
static size_t whole_lines(const text_stream *in) {
    const size_t unit = in->wide_encoding ? 2 : 1,
                 low = in->wide_encoding && same(in->wide_encoding, "UTF-16BE");
    for (size_t end = in->raw.length; end >= unit; end -= unit) {
        const char *last = in->raw.data + end - unit;
        if ((unit == 1 || !last[!low]) &&
            (last[low] == '\n' || (last[low] == '\r' && end < in->raw.length)))
            return end;
    }
    return 0;
}

bool text_stream_next(text_stream *in, settle_error *error) {
    text *raw = &in->raw;
    for (const char *at = in->piece.begin; (at = strchr(at, '\n')); at++)
        in->piece.earlier_lines++;
    while (!in->bytes.ended && !whole_lines(in)) {
        if (raw->length > MAX_LINE)
            return fail_input(error, "%s:%zu: this line is longer than %s", in->piece.path,
                              in->piece.earlier_lines + 1, bytes_text(MAX_LINE).text);
        if (!stream_read(&in->bytes, PIECE, raw, error))
            return false;
    }
    const size_t taken = in->bytes.ended ? raw->length : whole_lines(in);
    in->lines.length = 0;
    text_append(&in->lines, raw->data, taken);
    raw->length -= taken;
    memmove(raw->data, raw->data + taken, raw->length);
    return pool_ok(raw->owner, error) &&
           clean(&in->lines, in->wide_encoding, &in->converted, &in->piece, error);
}

size_t text_file_line(const text_file *file, const char *at) {
    size_t line = file->earlier_lines + 1;
    for (const char *each = file->begin; each < at && each + 1 < file->end; each++)
        line += *each == '\n';
    return line;
}

void text_file_locate(const text_file *file, const char *at, settle_error *error) {
    error_prefix(error, "%s:%zu: ", file->path, text_file_line(file, at));
}
