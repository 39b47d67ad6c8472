/* cJSON made strict and exact. Trees belong to a pool, in which a failed allocation shows; every
 * function takes NULL for a tree that could not be made. */
#ifndef SETTLE_IO_TEXT_JSON_H
#define SETTLE_IO_TEXT_JSON_H

#include "base/options.h"
#include "io/text/text_file.h"

#include <cjson/cJSON.h>

/* Where a value was written. cJSON has no field for it, and we read no `valueint`, which copies
 * keep; so that holds the line in the file, or a number below 0 of the caller's own. */
#define json_origin(node) ((node)->valueint)

/* Refuses what cJSON lets through: repeated keys, trailing text, \u0000, infinities,
 * deep nesting. */
cJSON *json_parse(const text_file *file, pool *owner, settle_error *error);
cJSON *json_read(const char *path, pool *owner, settle_error *error);
/* NULL, and no error, for a file that is absent or is not JSON. The path may be NULL. */
cJSON *json_read_if_any(const char *path, pool *owner);

cJSON *json_own(pool *owner, cJSON *tree);
cJSON *json_copy(pool *owner, const cJSON *tree);

/* By a dotted path. */
cJSON *json_find(const cJSON *tree, const char *path);
const char *json_text(const cJSON *tree, const char *path); /* "" if there is none */
double json_number(const cJSON *tree, const char *path);    /* NaN if there is none */

/* Each takes over `item` and returns it. The first sets one member, or appends if `name` is NULL;
 * the second makes objects along a dotted path. */
cJSON *json_put(pool *owner, cJSON *parent, const char *name, cJSON *item);
cJSON *json_put_path(pool *owner, cJSON *tree, const char *path, cJSON *item);
#define json_put_text(owner, tree, path, words)                                                    \
    json_put_path(owner, tree, path, cJSON_CreateString(words))
#define json_put_number(owner, tree, path, number)                                                 \
    json_put_path(owner, tree, path, cJSON_CreateNumber((double)(number)))

cJSON *json_of_option(const option *entry, pool *owner);
/* The list, if there is one, goes in `scratch`. A value that no key could take has the type 0. */
option_value json_to_option(const cJSON *node, const key *entry, pool *scratch);

/* Objects merge, null removes, and anything else replaces. */
void json_merge(pool *owner, cJSON *into, const cJSON *from);
/* Removes from an object whatever `other` does not have alike. */
void json_intersect(cJSON *tree, const cJSON *other);

/* Numbers read back exactly; those that are not finite are null. An `indent` below 0 gives one
 * line. */
void json_write(const cJSON *tree, int indent, text *out);
bool json_save(const cJSON *tree, const char *path, pool *owner, settle_error *error);

#endif
