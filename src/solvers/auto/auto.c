#include "solvers/auto/auto.h"

#include "base/numbers.h"
#include "solvers/bp/bp.h"
#include "solvers/bp/settings.h"

bool automatic_has_choice(model_kind model, const settle_options *usual) {
    if (!(exact_solver.models & 1U << model))
        return false;
    for (const key *own = bp_keys; own->name; own++)
        if (option_given(usual, own->name))
            return false;
    return true;
}

bool automatic_is_exact(settle_model *model, bool *exact, settle_error *error) {
    *exact = true;
    for (size_t sample = 0; *exact && sample < size_max(model->seen.samples, 1); sample++) {
        if (model->seen.samples > 1)
            evidence_observe(&model->seen, sample, &model->graph);
        if (!exact_is_quick(model, exact, error))
            return false;
    }
    return true;
}

settle_options *automatic_exact_options(const settle_options *usual, settle_error *error) {
    static const char *const shared[] = {"task", "max_seconds"};
    settle_options *options = options_new(exact_solver.name, exact_solver.keys, error);
    for (size_t i = 0; options && i < COUNT_OF(shared); i++)
        if (!options_assign(options, shared[i], *option_get(usual, shared[i]), error)) {
            settle_options_free(options);
            return NULL;
        }
    return options;
}
