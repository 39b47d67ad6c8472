/* A learned interaction as JSON; docs/formats.md has the format. */
#ifndef SETTLE_IO_GRAPHS_LEARNED_FILE_H
#define SETTLE_IO_GRAPHS_LEARNED_FILE_H

#include "base/files.h"
#include "model/learned.h"

enum { MAX_COLUMNS = 250 }; /* of a table of features */

bool learned_read(file_source source, learned_interaction *out, pool *owner, settle_error *error);
void learned_write(const learned_interaction *learned, text *out);

#endif
