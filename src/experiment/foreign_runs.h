/* Runs in a directory of results that are no part of the experiment that is about to use it. */
#ifndef SETTLE_EXPERIMENT_FOREIGN_RUNS_H
#define SETTLE_EXPERIMENT_FOREIGN_RUNS_H

#include "experiment/guard.h"

/* Moves them aside with a copy of their summary, and says so in `warnings`. If the same config has
 * only had keys edited, there are none: its runs are replaced one by one. Under "resume", a
 * finished run that now belongs in another directory goes there. */
bool move_foreign_runs(const guard *checked, warning_list *warnings, settle_error *error);

#endif
