/* A sparse product reads the activities of each feature's neighbours. It is faster if those were
 * read a moment ago, for another feature. */
#ifndef SETTLE_SOLVERS_CLM_LOCALITY_H
#define SETTLE_SOLVERS_CLM_LOCALITY_H

#include "model/interaction.h"

/* An order of the features that keeps neighbours near. It is NULL where f is small, or in such an
 * order already, or so tangled that it has none. */
bool local_order(const interaction *f, const uint32_t **order, pool *owner, settle_error *error);

#endif
