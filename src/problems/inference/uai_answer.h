/* A result as the text that the UAI competitions ask for. */
#ifndef SETTLE_PROBLEMS_INFERENCE_UAI_ANSWER_H
#define SETTLE_PROBLEMS_INFERENCE_UAI_ANSWER_H

#include "solve/solver.h"

/* Adds the file "answer.txt", if the result has an answer. */
void add_uai_answer(const factor_graph *graph, inference_task task, settle_result *result);

#endif
