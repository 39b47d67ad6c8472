#ifndef SETTLE_PROBLEMS_GROUPING_FIXED_GROUPS_H
#define SETTLE_PROBLEMS_GROUPING_FIXED_GROUPS_H

#include "io/graphs/matrix.h"
#include "problems/problem.h"

/* Fixes features of the model's interaction as problem.fixed says, if it is given. `nodes` has
 * their names. */
bool fixed_groups_read(settle_model *model, const matrix_file *nodes, pool *scratch,
                       settle_error *error);

#endif
