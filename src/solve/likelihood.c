#include "solve/likelihood.h"

#include "base/numbers.h"

static void free_runs(void *state) {
    likelihood *self = state;
    pool_free(&self->data.memory);
    pool_free(&self->model.memory);
}

bool likelihood_init(likelihood *out, pool *owner, inquiry *question, settle_error *error) {
    const size_t entries = graph_entry_count(&question->model->graph);
    *out = (likelihood){.data = {question},
                        .counts = pool_array(owner, double, entries),
                        .chances = pool_array(owner, double, entries),
                        .nothing = pool_array(owner, int32_t, question->model->graph.variables)};
    pool_defer(owner, free_runs, out);
    if (!pool_ok(owner, error))
        return false;
    likelihood_reset(out);
    return true;
}

void likelihood_reset(likelihood *self) {
    inquiry *question = self->data.question;
    const size_t bytes = graph_entry_count(&question->model->graph) * sizeof *self->counts;
    free_runs(self);
    self->data = (case_run){question, .counts = memset(self->counts, 0, bytes)};
    self->model = (case_run){question, .counts = memset(self->chances, 0, bytes)};
    question->wanted |= WANT_FACTOR_MARGINALS;
}

bool likelihood_add(likelihood *self, const settle_cases *cases, monitor *watch,
                    settle_error *error) {
    const size_t most = case_run_batch_size(&self->data, cases->width),
                 each = divide_up(cases->count, size_max(divide_up(cases->count, most), 1));
    settle_cases batch = *cases;
    for (size_t first = 0; first < cases->count && !watch->halted; first += each) {
        batch.count = size_min(each, cases->count - first);
        batch.states = cases->states + first * cases->width;
        if (!case_run_answer(&self->data, &batch, watch, error))
            return false;
    }
    return true;
}

bool likelihood_normalise(likelihood *self, bool observed, monitor *watch, settle_error *error) {
    inquiry *question = self->model.question;
    const uint32_t variables = question->model->graph.variables;
    int32_t *evidence = question->observed;
    memset(self->nothing, 0xFF, variables * sizeof *self->nothing);
    question->observed = observed ? evidence : self->nothing;
    const bool ok = case_run_answer(&self->model, &(settle_cases){.count = 1}, watch, error);
    question->observed = evidence;
    return ok;
}
