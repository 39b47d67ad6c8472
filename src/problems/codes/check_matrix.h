/* A matrix of checks x bits: an .alist, a .qc, an array, or for the key "file" a list of its ones.
 */
#ifndef SETTLE_PROBLEMS_CODES_CHECK_MATRIX_H
#define SETTLE_PROBLEMS_CODES_CHECK_MATRIX_H

#include "problems/problem.h"

extern const key sparse_check_keys[];

bool matrix_of_checks(settle_model *model, const char *name, code_model *code, pool *scratch,
                      settle_error *error);

#endif
