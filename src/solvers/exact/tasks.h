/* What each task needs of a contraction, and what it makes of the findings. */
#ifndef SETTLE_SOLVERS_EXACT_TASKS_H
#define SETTLE_SOLVERS_EXACT_TASKS_H

#include "solvers/exact/contraction.h"

/* `samples` counts only for that task. */
bool findings_start(findings *out, pool *owner, const network *net, exact_task asked,
                    size_t samples, settle_error *error);
/* Numbers the states of the assignments as the model does. */
void findings_restore_states(findings *found, const network *net);
/* Z must not be 0. It leaves out the factor marginals of a narrowed network, which the second adds
 * from a whole one. */
bool findings_answer(findings *found, const network *net, exact_task asked, settle_result *result,
                     settle_error *error);
bool findings_answer_factors(const findings *found, const network *net, settle_result *result,
                             settle_error *error);

#endif
