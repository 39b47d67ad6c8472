/* A Potts model on an open lattice of three dimensions is a factor graph, so that it takes evidence
 * and further factors. While it has none of those factors it is a volume too, with the same
 * numbers for its sites and edges. */
#ifndef SETTLE_VIEWS_LATTICE_H
#define SETTLE_VIEWS_LATTICE_H

#include "model/model.h"

/* Sets `view` to the model as a volume, which is an Ising grid if it has two states; or to NULL if
 * it is not one. */
bool lattice_view(settle_model **view, const settle_model *model, pool *owner, settle_error *error);
/* Takes up the model's unaries and evidence. False if the volume cannot hold them. */
bool lattice_update(settle_model *view, const settle_model *model);

#endif
