/* What a user should know of an answer that was given all the same. A list starts as {owner}, and a
 * failure to add to it shows in that pool. */
#ifndef SETTLE_BASE_WARNINGS_H
#define SETTLE_BASE_WARNINGS_H

#include "base/pool.h"

typedef struct {
    pool *owner;
    const char **lines;
    size_t count;
} warning_list;

/* Adds a line, unless it is there already. The list may be NULL. */
void warning_add(warning_list *list, const char *format, ...) PRINTF_LIKE(2, 3);
void warning_add_all(warning_list *list, const warning_list *others);

#endif
