/* What settle-mpi needs of an experiment, beyond the public calls. */
#ifndef SETTLE_EXPERIMENT_RUNNER_H
#define SETTLE_EXPERIMENT_RUNNER_H

#include "base/ranks.h"
#include "settle/experiment.h"

/* All the ranks must then run it. `split` is the value of --split, or NULL. */
bool experiment_share(settle_experiment *experiment, ranks *all, const char *split,
                      settle_error *error);

#endif
