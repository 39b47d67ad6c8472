/* The solver `auto`: an exact solver where that fits the effort, else the model's usual one. */
#include "solve/instance.h"

#include <math.h>

/* Of max_seconds. An exact solver that is cut short has no answer, so the other needs some time. */
static const double EXACT_SHARE = 0.75;

typedef struct {
    instance exact, usual;
} chooser;

/* The first key that was given, and that a solver lacks; else NULL. */
static const char *key_beyond(const solver_class *class, const settle_options *options) {
    for (const option *entry = options->entries; entry < options->entries + options->count; entry++)
        if (entry->given && !solver_has_key(class, entry->key->name))
            return entry->key->name;
    return NULL;
}

/* A key that only the usual solver has asks for that one. The defaults of keys that only one of the
 * two has say nothing while the choice is open. */
static bool narrow(solver_table table, model_kind model, settle_options *options,
                   settle_error *error) {
    const solver_class *exact = solver_exact_for(table, model, option_task(options)),
                       *usual = solver_find(table, model, NULL);
    const bool open = exact && !key_beyond(exact, options);
    if (!open && exact && key_beyond(usual, options))
        return fail_input(error, "solver.%s asks for solver.kind \"%s\", which has no key \"%s\"",
                          key_beyond(exact, options), usual->name, key_beyond(usual, options));
    if (!open)
        options->kind = usual->name;
    for (option *entry = options->entries; entry < options->entries + options->count; entry++)
        entry->hidden = !entry->given && (!solver_has_key(usual, entry->key->name) ||
                                          (open && !solver_has_key(exact, entry->key->name)));
    return true;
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
    settle_options *exact_options = options_for(exact, context, error);
    chooser *self = pool_array(context->memory, chooser, 1);
    if (!exact_options || !options_default(exact_options, "effort=1", error) ||
        !pool_ok(context->memory, error))
        return NULL;
    instance_init(&self->exact, exact, exact_options, model, shared);
    instance_init(&self->usual, solver_find(shared->table, model->kind, NULL), context->options,
                  model, shared);
    self->exact.context.may_decline = self->usual.class->tasks & BIT(option_task(context->options));
    pool_defer(context->memory, forget_both, self);
    return pool_ok(context->memory, error) && instance_plan(&self->exact, error) ? self : NULL;
}

static bool refresh(void *state, settle_error *error) {
    chooser *self = state;
    return instance_prepare(&self->exact, error);
}

static bool cost(void *state, const solver_context *context, double *operations,
                 settle_error *error) {
    (void)context;
    chooser *self = state;
    return instance_cost(&self->exact, operations, error) &&
           (isfinite(*operations) || !self->exact.context.may_decline ||
            (instance_prepare(&self->usual, error) &&
             instance_cost(&self->usual, operations, error)));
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
    settle_result *result = watch->result;
    const bool has_second = self->exact.context.may_decline;
    if (!instance_prepare(&self->exact, error) ||
        !instance_solve_within(&self->exact, watch, has_second ? EXACT_SHARE : 1, result, warm,
                               error))
        return false;
    if (has_second && (result->status == SETTLE_NONE_FOUND || result->status == SETTLE_TIME_LIMIT))
        return instance_prepare(&self->usual, error) &&
               instance_solve_within(&self->usual, watch, 1, result, warm, error);
    return !(result->wanted & WANT_MESSAGES) || watch->halted || add_messages(self, watch, error);
}

const solver_class auto_solver = {
    .name = "auto",
    .help = "exact where that fits the effort, else the problem's usual solver; it takes the keys "
            "of both",
    .models = ~0U,
    .tasks = ~0U,
    .extras = WANT_MESSAGES | WANT_FACTOR_MARGINALS,
    .accuracy = EXACT_ON_TREES,
    .cost = cost,
    .narrow = narrow,
    .plan = plan,
    .refresh = refresh,
    .solve = solve,
};
