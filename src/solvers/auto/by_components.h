/* A model that falls into separate components, as evidence can make it, is solved a part at a time.
 * So one wide component does not cost the others their exact answers. */
#ifndef SETTLE_SOLVERS_AUTO_BY_COMPONENTS_H
#define SETTLE_SOLVERS_AUTO_BY_COMPONENTS_H

#include "solve/instance.h"

/* Runs the context's own solver on each part, and fills in watch->result; unless the model is in
 * one piece, or the task is not for marginals or Z. */
bool solve_by_components(const solver_context *context, monitor *watch, bool *split,
                         settle_error *error);

#endif
