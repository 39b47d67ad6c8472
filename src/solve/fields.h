/* The rows of fields.def, as names that the compiler checks: FIELD_ITERATIONS is an index into the
 * table of fields, and ARRAY_LABELS and TABLE_POINTS are the names themselves. */
#ifndef SETTLE_SOLVE_FIELDS_H
#define SETTLE_SOLVE_FIELDS_H

#include "settle/result.h"

typedef enum {
#define FIELD(id, ...) FIELD_##id,
#define MEMBER(id, ...) MEMBER_##id,
#define ARRAY(...)
#define TABLE(...)
#include "solve/fields.def"
    FIELD_COUNT /* of the numbers and texts, which come first in the table */
} field_id;

#define FIELD(...)
#define MEMBER(...)
#define ARRAY(id, ...) extern const char ARRAY_##id[];
#define TABLE(id, ...) extern const char TABLE_##id[];
#include "solve/fields.def"

const char *field_name(field_id id);
/* FIELD_COUNT if no number or text has this name. */
field_id field_named(const char *name);

#endif
