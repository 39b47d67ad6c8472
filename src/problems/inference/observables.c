#include "problems/inference/observables.h"

#include "base/numbers.h"

#include <math.h>

void add_observables(settle_result *result, size_t sites, size_t states, double beta, bool ising) {
    const float *marginals = result_data(result, "marginals");
    const int32_t *labels = result_data(result, "labels");
    double *share = labels ? pool_array(&result->memory, double, states + 2) : NULL, squares = 0;
    if (!share)
        return;
    for (size_t site = 0; site < sites; site++)
        for (size_t k = 0; k < states; k++) {
            const double chance =
                marginals ? marginals[site * states + k] : (float)(labels[site] == (int32_t)k);
            share[k] += chance;
            squares += chance * chance;
        }
    share[states] = squares;
    share[states + 1] = (double)sites;
    ranks_combine(result->part.ranks, share, states + 2, 0);
    squares = share[states];
    const double n = share[states + 1], q = (double)states;
    result_set(result, "magnetization",
               (q * share[ising ? 0 : largest_of(share, states)] / n - 1) / (q - 1));
    if (!marginals) {
        result_set(result, "energy",
                   -M_LN10 * settle_result_number(result, "log10_score") / (beta * n));
        return;
    }
    const double log_z = M_LN10 * settle_result_number(result, "log10_z") / n,
                 energy = -settle_result_number(result, "mean_log_weight") / n;
    result_set(result, "overlap", (q * squares / n - 1) / (q - 1));
    result_set(result, "energy", energy);
    result_set(result, "entropy", log_z + beta * energy);
    result_set(result, "free_energy", -log_z / beta);
}
