/* What BP does about kernel files that a user has edited: it leaves out the short cuts that would
 * pass one by, and refuses to run on an engine that would. */
#ifndef SETTLE_SOLVERS_BP_REPLACED_H
#define SETTLE_SOLVERS_BP_REPLACED_H

#include "device/replacements.h"
#include "solvers/bp/settings.h"

/* Engines, by the kernel files that they read. */
enum { ON_RATIOS = 1, ON_STATES = 2, ON_GRAPH = 4, ON_HOST = 8 };

/* With no schedule named, an edit of one schedule's predicate in solver.kernels asks for that one.
 */
bool bp_choose_edited_schedule(solver_table table, model_kind model, settle_options *options,
                               const replacements *kernels, settle_error *error);
/* Takes back what the settings assume of our own predicate and random drop. Returns whether the
 * model must go to an engine on the device, even if it is a forest or has many cases. */
bool bp_heed_replacements(bp_settings *settings, const solver_context *context);
/* `used` is one of the ON_ values. */
bool bp_check_replacements(const replacements *all, const bp_settings *settings,
                           const settle_model *model, unsigned used, settle_error *error);

#endif
