/* Newman and Girvan's modularity of a graph with the weights A, the degrees d and the total weight
 * m. It is Q for f = A - resolution d d' / 2m, plus a constant for the diagonal, over m. */
#ifndef SETTLE_PROBLEMS_GROUPING_MODULARITY_H
#define SETTLE_PROBLEMS_GROUPING_MODULARITY_H

#include "io/graphs/matrix.h"
#include "problems/problem.h"

typedef struct {
    double weight, constant;
} modularity_terms;

/* Turns the model's interaction from A into f. A loop adds twice its weight to a degree. */
bool modularity_pose(settle_model *model, const matrix_file *file, const double *loops,
                     modularity_terms *out, settle_error *error);

static inline double modularity_of(modularity_terms terms, double objective) {
    return (objective + terms.constant) / terms.weight;
}

#endif
