/* libDAI's factor graphs. */
#ifndef SETTLE_IO_FG_H
#define SETTLE_IO_FG_H

#include "base/warnings.h"
#include "model/factor_graph.h"

/* Variables are numbered in the order of their labels. */
bool fg_read(const char *path, factor_graph *graph, pool *owner, warning_list *warnings,
             settle_error *error);

#endif
