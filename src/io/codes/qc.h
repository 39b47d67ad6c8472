/* A quasi-cyclic code: `columns rows size`, a shift for each block or -1 for one of zeros, and
 * optionally a 1 or 0 for each column, which says whether it is sent. */
#ifndef SETTLE_IO_CODES_QC_H
#define SETTLE_IO_CODES_QC_H

#include "io/text/text_file.h"
#include "model/codes/code.h"

bool qc_read(text_source source, code_model *code, pool *owner, settle_error *error);

#endif
