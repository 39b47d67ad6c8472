/* How wrong a solver may be on a graphical model. It follows from the model's tables, the accuracy
 * that the solver's row declares, and what its result claims. No solver is known by name. */
#ifndef SETTLE_TESTS_CONFORMANCE_BOUNDS_H
#define SETTLE_TESTS_CONFORMANCE_BOUNDS_H

#include "conformance/specimens.h"

/* Total variations of the marginals, and nats. INFINITY where nothing is promised. */
typedef struct {
    double each[MOST_VARIABLES], sum;
    double log_z;
} allowance;

/* From the truth. */
allowance error_allowed(const subject *one, settle_model *model, const settle_result *result);
/* From the answer that the solver aims at, on a model where BP has only one fixed point. */
allowance scatter_allowed(const subject *one, settle_model *model, const settle_result *result);

/* The most that the best log score can be, if a result of the task map keeps its promises. */
double best_score_allowed(const subject *one, settle_model *model, const settle_result *result);
/* What any assignment must be: possible, scored truly, and such that no change of one variable
 * plainly gains. A bound must be no looser than the sum of each table's best entry. */
void check_assignment(const subject *one, settle_model *model, const settle_result *result);

#endif
