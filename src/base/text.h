/* A growing string of bytes, always NUL-terminated. It starts as {owner}, and a failure to grow
 * shows in that pool. */
#ifndef SETTLE_BASE_TEXT_H
#define SETTLE_BASE_TEXT_H

#include "base/pool.h"

#include <string.h>

typedef struct {
    pool *owner;
    char *data;
    size_t length;
} text;

void text_append(text *out, const void *bytes, size_t count);
/* Numbers get a decimal point under any locale. */
void text_add(text *out, const char *format, ...) PRINTF_LIKE(2, 3);

static inline const char *text_string(const text *in) {
    return in->data ? in->data : "";
}
static inline bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}
static inline bool starts_with(const char *whole, const char *start) {
    return strncmp(whole, start, strlen(start)) == 0;
}
bool ends_with_any_case(const char *whole, const char *end);
bool contains_any_case(const char *whole, const char *part);

/* The edits (insert, delete, change, swap) between two short words, ignoring case. */
size_t edit_distance(const char *a, const char *b);

#endif
