#ifndef SETTLE_MPI_PARTITION_H
#define SETTLE_MPI_PARTITION_H

#include "base/ranks.h"

/* By METIS: parts of about equal weight, with few links between them. A part may be empty. */
bool partition(const weighted_graph *graph, uint32_t parts, uint32_t *part_of, settle_error *error);

#endif
