/* A quasi-cyclic code: `columns rows size`, a shift for each block or -1 for one of zeros, and
 * optionally a 1 or 0 for each column, which says whether it is sent. */
#ifndef SETTLE_IO_QC_H
#define SETTLE_IO_QC_H

#include "model/code.h"

bool qc_read(const char *path, code_model *code, pool *owner, settle_error *error);

#endif
