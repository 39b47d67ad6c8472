/* Tensors on the host, as logs in double precision. Each is shifted so that its largest is 0. */
#ifndef SETTLE_SOLVERS_EXACT_HOST_TENSORS_H
#define SETTLE_SOLVERS_EXACT_HOST_TENSORS_H

#include "solvers/exact/arithmetic.h"
#include "solvers/exact/progress.h"
#include "solvers/exact/schedule.h"

typedef struct {
    pool memory; /* a failure shows here */
    const network *net;
    const schedule *steps;
    contraction_progress *progress;
    double **logs; /* by tensor; a large one is NULL while it is not needed */
    walk kept, eliminated;
} host_tensors;

bool host_start(host_tensors *out, const network *net, const schedule *steps,
                contraction_progress *progress, settle_error *error);
void host_view(const host_tensors *self, uint32_t tensor, tensor_view *out);
/* Sets a tensor from a view of it in any format. */
void host_take(host_tensors *self, uint32_t tensor, const tensor_view *from);

/* Sets a leaf's value to its slice at `held`, which is by variable. These two return the shift. */
double host_load_leaf(host_tensors *self, uint32_t leaf, const int32_t *held);
double host_multiply(host_tensors *self, const step *product);
/* Frees the inputs that a step is the last to need. */
void host_finish_step(host_tensors *self, const step *done);

/* Adds `weight` times a leaf's marginal in this slice to `of_leaves`, laid out as the network's
 * logs are. It uses up the leaf's environment. */
void host_add_marginal(host_tensors *self, uint32_t leaf, const int32_t *held, double weight,
                       double *of_leaves);

#endif
