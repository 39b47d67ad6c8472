/* The solver `auto`: an exact solver where that is quick, else the model's usual one. */
#include "base/numbers.h"
#include "solve/instance.h"

/* Operations that take a second or two. */
static const double QUICK = 1 << 25;

typedef struct {
    const settle_model *model;
    instance exact, usual;
    instance *chosen;
} chooser;

/* A key that only the usual solver has asks for that one. Otherwise those keys say nothing. */
static void narrow(solver_table table, model_kind model, settle_options *options) {
    const solver_class *exact = solver_exact_for(table, model, option_task(options));
    bool open = exact != NULL;
    for (size_t i = 0; open && i < options->count; i++)
        open = !options->entries[i].given || solver_has_key(exact, options->entries[i].key->name);
    if (!open)
        options->kind = solver_find(table, model, NULL)->name;
    for (size_t i = 0; open && i < options->count; i++)
        options->entries[i].hidden = !solver_has_key(exact, options->entries[i].key->name);
}

/* The defaults of another solver, with whatever keys it shares with these options. */
static settle_options *options_for(const solver_class *class, const solver_context *context,
                                   settle_error *error) {
    const settle_options *given = context->options;
    settle_options *options =
        options_own(context->memory, options_new(class->name, class->keys, error), error);
    for (const option *entry = given->entries; options && entry < given->entries + given->count;
         entry++)
        if (entry->value.type && options_find(options, entry->key->name) &&
            !options_assign(options, entry->key->name, entry->value, error))
            return NULL;
    return options;
}

static void forget_both(void *state) {
    chooser *self = state;
    instance_forget(&self->exact);
    instance_forget(&self->usual);
}

static void *plan(const solver_context *context, settle_error *error) {
    const settle_model *model = context->model;
    solver_shared *shared = context->shared;
    const solver_class *exact =
        solver_exact_for(shared->table, model->kind, option_task(context->options));
    const settle_options *exact_options = options_for(exact, context, error);
    chooser *self = pool_array(context->memory, chooser, 1);
    if (!exact_options || !pool_ok(context->memory, error))
        return NULL;
    self->model = model;
    instance_init(&self->exact, exact, exact_options, model, shared);
    instance_init(&self->usual, solver_find(shared->table, model->kind, NULL), context->options,
                  model, shared);
    pool_defer(context->memory, forget_both, self);
    return pool_ok(context->memory, error) ? self : NULL;
}

/* With several samples of evidence, every one must be quick. */
static bool exact_is_quick(const chooser *self, bool *quick, settle_error *error) {
    settle_model sample = *self->model;
    solver_context context = self->exact.context;
    pool scratch = {0};
    const bool several = sample.seen.samples > 1;
    if (several)
        sample.graph.observed = pool_array(&scratch, int32_t, sample.graph.variables);
    context.model = &sample;
    bool ok = pool_ok(&scratch, error);
    *quick = true;
    for (size_t i = 0; ok && *quick && i < size_max(sample.seen.samples, 1); i++) {
        double operations = 0;
        if (several)
            evidence_observe(&sample.seen, i, &sample.graph);
        ok = self->exact.class->cost(&context, QUICK, &operations, error);
        *quick = operations <= QUICK;
    }
    pool_free(&scratch);
    return ok;
}

static bool refresh(void *state, settle_error *error) {
    chooser *self = state;
    bool quick = false;
    if (!exact_is_quick(self, &quick, error))
        return false;
    self->chosen = quick ? &self->exact : &self->usual;
    return instance_prepare(self->chosen, error);
}

/* An exact solver passes no messages, so where they are wanted the usual one runs too. */
static bool add_messages(chooser *self, monitor *watch, settle_error *error) {
    settle_result *result = watch->result, *passed = result_new(error);
    if (!passed)
        return false;
    passed->wanted = WANT_MESSAGES;
    const bool ok = instance_prepare(&self->usual, error) &&
                    instance_solve_within(&self->usual, watch, 1, passed, false, error);
    const settle_array *messages = ok ? settle_result_array(passed, "messages") : NULL;
    void *copy =
        messages ? result_array(result, "messages", messages->type, messages->rank, messages->shape)
                 : NULL;
    if (copy)
        memcpy(copy, messages->data, array_bytes(messages));
    if (ok && passed->status != SETTLE_CONVERGED)
        result_warn(result, "the messages are those of %s, which ended with the status %s",
                    self->usual.class->help, settle_status_name(passed->status));
    result_free(passed);
    return ok;
}

static bool solve(void *state, monitor *watch, bool warm, settle_error *error) {
    chooser *self = state;
    const unsigned missing = watch->result->wanted & ~self->chosen->class->extras;
    return instance_solve_within(self->chosen, watch, 1, watch->result, warm, error) &&
           (!(missing & WANT_MESSAGES) || watch->halted || add_messages(self, watch, error));
}

const solver_class auto_solver = {
    .name = "auto",
    .help = "exact where that is quick, else the problem's usual solver, whose keys it takes",
    .models = ~0U,
    .tasks = ~0U,
    .extras = WANT_MESSAGES | WANT_FACTOR_MARGINALS,
    .accuracy = EXACT_ON_TREES,
    .narrow = narrow,
    .plan = plan,
    .refresh = refresh,
    .solve = solve,
};
