/* MacKay's format for sparse parity-check matrices. */
#ifndef SETTLE_IO_CODES_ALIST_H
#define SETTLE_IO_CODES_ALIST_H

#include "io/text/text_file.h"
#include "model/codes/code.h"

bool alist_read(text_source source, code_model *code, pool *owner, settle_error *error);

#endif
