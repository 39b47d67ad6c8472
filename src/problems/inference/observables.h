/* What a physicist reads off a spin model's result. */
#ifndef SETTLE_PROBLEMS_INFERENCE_OBSERVABLES_H
#define SETTLE_PROBLEMS_INFERENCE_OBSERVABLES_H

#include "solve/result.h"

/* With marginals: magnetization, overlap, and per site energy, entropy and free_energy. With an
 * assignment alone, its magnetization and energy. Only an Ising magnetization has a sign. */
void add_observables(settle_result *result, size_t sites, size_t states, double beta, bool ising);

#endif
