/* libDAI's factor graphs. */
#ifndef SETTLE_IO_MODELS_FG_H
#define SETTLE_IO_MODELS_FG_H

#include "io/text/text_file.h"
#include "model/factor_graph.h"

/* Variables are numbered in the order of their labels. */
bool fg_read(text_source source, factor_graph *graph, pool *owner, warning_list *warnings,
             settle_error *error);

#endif
