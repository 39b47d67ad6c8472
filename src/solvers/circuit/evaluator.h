/* Answers batches of cases with a circuit on the device. The circuit is kept for as long as the
 * batches have the same pattern, and the tables the same zeros. */
#ifndef SETTLE_SOLVERS_CIRCUIT_EVALUATOR_H
#define SETTLE_SOLVERS_CIRCUIT_EVALUATOR_H

#include "solve/instance.h"
#include "solvers/circuit/circuit.h"

/* Adds a method's steps to a circuit that has been started. It leaves `fits` false if they would be
 * too many, and the cases then go unanswered. */
typedef bool (*circuit_writer)(void *method, const case_pattern *pattern, circuit *out, bool *fits,
                               monitor *watch, settle_error *error);

typedef struct evaluator evaluator;

/* It lasts as long as the context's plan. `most_bytes` is for its slots. */
evaluator *evaluator_new(const solver_context *context, circuit_writer write, void *method,
                         double most_bytes);
/* With no device, it answers none and warns. */
bool evaluator_answer(evaluator *self, case_batch *batch, monitor *watch, settle_error *error);

#endif
