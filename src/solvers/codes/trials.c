#include "solvers/codes/trials.h"

#include "base/numbers.h"

#include <math.h>

/* As many as the errors so far say, but no more than four times those done. */
static double still_needed(trial_counts so_far) {
    if (isinf(so_far.error_limit))
        return INFINITY;
    return 1.1 * so_far.done *
           fmin((so_far.error_limit - so_far.errors) / fmax(so_far.errors, 1), 4);
}

trial_block trials_deal(ranks *all, trial_counts so_far, block_limits limits) {
    const double left = so_far.most - so_far.done,
                 share = ceil(fmin(still_needed(so_far), left) / ranks_count(all));
    const size_t wanted =
        size_min(round_up(size_max((size_t)share, limits.least), limits.grain), limits.most);
    double before = (double)wanted;
    ranks_sum_before(all, &before, 1);
    return (trial_block){(uint64_t)(so_far.done + before),
                         (size_t)fmax(fmin((double)wanted, left - before), 0)};
}

double trials_errors_left(ranks *all, trial_counts so_far, double errors, bool finished) {
    double before[] = {errors, !finished};
    ranks_sum_before(all, before, COUNT_OF(before));
    return before[1] > 0 ? 0 : so_far.error_limit - so_far.errors - before[0];
}
