/* MacKay's format for sparse parity-check matrices. */
#ifndef SETTLE_IO_ALIST_H
#define SETTLE_IO_ALIST_H

#include "model/code.h"

bool alist_read(const char *path, code_model *code, pool *owner, settle_error *error);

#endif
