#include "io/text_file.h"

#include "base/files.h"
#include "base/numbers.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <utf8proc.h>

/* `unit` is the bytes of one code unit. One that stands for nothing is kept as the character of its
 * number if it is a byte, as browsers keep it, and else as U+FFFD. */
static bool decode(text raw, const char *encoding, size_t unit, text *out, settle_error *error) {
    size_t room = size_plus(size_times(raw.length, 3), 4), left = raw.length - raw.length % unit;
    char *to = out->data = pool_alloc(out->owner, room, 1);
    if (!to)
        return pool_ok(out->owner, error);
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

bool text_file_read(text_file *out, pool *owner, const char *path, settle_error *error) {
    text raw = {.owner = owner}, converted = {.owner = owner};
    if (!file_read(path, &raw, error))
        return false;
    const unsigned char *bytes = (const unsigned char *)raw.data;
    const bool wide = raw.length >= 4 && !bytes[0] != !bytes[1] && !bytes[0] == !bytes[2] &&
                      !bytes[1] == !bytes[3];
    bool ok = true;
    if (wide || starts_with(raw.data, "\xFF\xFE") || starts_with(raw.data, "\xFE\xFF"))
        ok = decode(raw, bytes[0] == 0 || bytes[0] == 0xFE ? "UTF-16BE" : "UTF-16LE", 2, &converted,
                    error);
    else if (!memchr(bytes, 0, raw.length) && !is_utf8(raw.data, raw.length))
        ok = decode(raw, "WINDOWS-1252", 1, &converted, error);
    if (!ok)
        return fail_within(error, "%s: ", path);

    text *content = converted.data ? &converted : &raw;
    char *begin = content->data, *end = begin + content->length;
    if (memchr(begin, 0, content->length))
        return fail_input(error, "%s: this file is %s", path, what_it_is(raw.data));
    while (starts_with(begin, "\xEF\xBB\xBF"))
        begin += 3;
    if (end > begin && end[-1] == '\x1A')
        *--end = '\0'; /* DOS's end of file */
    for (char *at = strchr(begin, '\r'); at; at = strchr(at + 1, '\r'))
        if (at[1] != '\n')
            *at = '\n';
    *out = (text_file){path, begin, end};
    return true;
}

size_t text_file_line(const text_file *file, const char *at) {
    size_t line = 1;
    for (const char *each = file->begin; each < at && each + 1 < file->end; each++)
        line += *each == '\n';
    return line;
}

void text_file_locate(const text_file *file, const char *at, settle_error *error) {
    error_prefix(error, "%s:%zu: ", file->path, text_file_line(file, at));
}
