#include "base/text.h"

#include "base/numbers.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

static char *extend(text *out, size_t count) {
    if (!pool_grow(out->owner, out->data, size_plus(out->length + 1, count)))
        return NULL;
    out->length += count;
    out->data[out->length] = '\0';
    return out->data + out->length - count;
}

void text_append(text *out, const void *bytes, size_t count) {
    char *room = extend(out, count);
    if (room && count)
        memcpy(room, bytes, count);
}

void text_add(text *out, const char *format, ...) {
    char brief[256];
    void *locale = c_locale_enter();
    va_list arguments;
    va_start(arguments, format);
    const size_t count = (size_t)vsnprintf(brief, sizeof brief, format, arguments);
    va_end(arguments);
    char *room = extend(out, count);
    if (room && count < sizeof brief) {
        memcpy(room, brief, count);
    } else if (room) {
        va_start(arguments, format);
        vsnprintf(room, count + 1, format, arguments);
        va_end(arguments);
    }
    c_locale_leave(locale);
}

bool span_is(text_span one, const char *string) {
    return span_length(one) == strlen(string) &&
           strncasecmp(one.begin, string, strlen(string)) == 0;
}

bool ends_with_any_case(const char *whole, const char *end) {
    const size_t length = strlen(whole), tail = strlen(end);
    return length >= tail && strcasecmp(whole + length - tail, end) == 0;
}

bool contains_any_case(const char *whole, const char *part) {
    for (; *whole; whole++)
        if (strncasecmp(whole, part, strlen(part)) == 0)
            return true;
    return false;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t edit_distance(const char *a, const char *b) {
    enum { LONGEST = 48 };
    const size_t rows = size_min(strlen(a), LONGEST), cols = size_min(strlen(b), LONGEST);
    size_t edits[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= cols; j++) {
            size_t best = i + j;
            if (i && j)
                best = size_min(size_min(edits[i - 1][j], edits[i][j - 1]) + 1,
                                edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = size_min(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    return edits[rows][cols];
}
