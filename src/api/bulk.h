/* Solves that go through all of a model's cases. */
#ifndef SETTLE_API_BULK_H
#define SETTLE_API_BULK_H

#include "settle/solver.h"
#include "solve/inquiry.h"

typedef struct {
    settle_output_callback write; /* NULL to have arrays in the result */
    void *context;
} case_output;

/* `source` is the model, with the cases of the solve at hand. The monitor must have started. */
bool answer_cases(inquiry *question, const settle_model *source, case_output output, monitor *watch,
                  settle_error *error);
bool answer_gradient(inquiry *question, const settle_model *source, monitor *watch,
                     settle_error *error);

#endif
