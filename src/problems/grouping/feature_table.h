/* The user's own features: a row of numbers for each. */
#ifndef SETTLE_PROBLEMS_GROUPING_FEATURE_TABLE_H
#define SETTLE_PROBLEMS_GROUPING_FEATURE_TABLE_H

#include "model/learned.h"
#include "problems/problem.h"

typedef struct {
    size_t rows, width;
    double *values;       /* a float would blur times since 1970, or places on a map */
    const char **columns; /* NULL if they have no names */
    const char **names;   /* of the rows; the same */
    int32_t *groups;      /* NULL if they are not known; -1 for a row that is in none */
    uint32_t *scenes;     /* by row; those of different scenes are never compared */
    uint32_t scene_count;
} feature_table;

/* From problem.file, with problem.groups, scenes and ignore. If an interaction is given that names
 * its columns, those are taken, in its order. */
bool feature_table_read(settle_model *model, const learned_interaction *learned, feature_table *out,
                        pool *scratch, settle_error *error);

#endif
