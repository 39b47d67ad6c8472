#include "io/text_file.h"

#include "base/files.h"

#include <stdint.h>

static void append_character(text *out, uint32_t code) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    const unsigned extra = (code >= 0x80 ? 1U : 0U) + (code >= 0x800) + (code >= 0x10000);
    unsigned char bytes[4] = {(unsigned char)(leads[extra] | code >> 6 * extra)};
    for (unsigned i = 1; i <= extra; i++)
        bytes[i] = (unsigned char)(0x80 | (code >> 6 * (extra - i) & 0x3F));
    text_append(out, bytes, extra + 1);
}

static void from_utf16(const unsigned char *bytes, size_t count, bool big_endian, text *out) {
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < count; i += 2) {
        const uint32_t unit = (uint32_t)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if (unit >> 10 == 0x37)
            append_character(out,
                             high ? 0x10000 + ((high & 0x3FF) << 10 | (unit & 0x3FF)) : 0xFFFD);
        else if (unit >> 10 != 0x36)
            append_character(out, unit);
        high = unit >> 10 == 0x36 ? unit : 0;
    }
}

static void from_windows_1252(const unsigned char *bytes, size_t count, text *out) {
    static const uint16_t specials[32] = {
        0x20AC, 0x81,   0x201A, 0x192,  0x201E, 0x2026, 0x2020, 0x2021, 0x2C6,  0x2030, 0x160,
        0x2039, 0x152,  0x8D,   0x17D,  0x8F,   0x90,   0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x2DC,  0x2122, 0x161,  0x203A, 0x153,  0x9D,   0x17E,  0x178};
    for (size_t i = 0; i < count; i++)
        append_character(out, bytes[i] >> 5 == 4 ? specials[bytes[i] & 31] : bytes[i]);
}

bool is_utf8(const char *bytes, size_t count) {
    const unsigned char *at = (const unsigned char *)bytes, *end = at + count;
    while (at < end) {
        uint64_t word = 0x80;
        if (end - at >= 8)
            memcpy(&word, at, sizeof word);
        if (!(word & 0x8080808080808080U)) {
            at += 8;
            continue;
        }
        const unsigned lead = *at++;
        if (lead < 0x80)
            continue;
        if (lead < 0xC2 || lead > 0xF4)
            return false;
        for (int extra = 1 + (lead >= 0xE0) + (lead >= 0xF0); extra > 0; extra--)
            if (at == end || *at++ >> 6 != 2)
                return false;
    }
    return true;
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
    if (wide || starts_with(raw.data, "\xFF\xFE") || starts_with(raw.data, "\xFE\xFF"))
        from_utf16(bytes, raw.length, bytes[0] == 0 || bytes[0] == 0xFE, &converted);
    else if (!memchr(bytes, 0, raw.length) && !is_utf8(raw.data, raw.length))
        from_windows_1252(bytes, raw.length, &converted);
    if (!pool_ok(owner, error))
        return false;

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
