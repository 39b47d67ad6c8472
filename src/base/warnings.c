#include "base/warnings.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void warning_add(warning_list *list, const char *format, ...) {
    if (!list)
        return;
    char line[sizeof(settle_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < list->count; i++)
        if (same(list->lines[i], line))
            return;
    const char *copy = pool_format(list->owner, "%s", line);
    if (copy && pool_grow(list->owner, list->lines, list->count + 1))
        list->lines[list->count++] = copy;
}

void warning_add_all(warning_list *list, const warning_list *others) {
    for (size_t i = 0; i < others->count; i++)
        warning_add(list, "%s", others->lines[i]);
}
