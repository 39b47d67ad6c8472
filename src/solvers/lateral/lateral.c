/* The solver that fits a lateral interaction. What a pair looks like is the problem's affair. */
#include "base/random.h"
#include "io/graphs/learned_file.h"
#include "solve/effort.h"
#include "solve/instance.h"
#include "solve/lateral_source.h"

static const key keys[] = {
    {"format", KEY_CHOICE, "json", "of the file that is saved", .choices = "json"},
    {0},
};

static void *plan(const solver_context *context, settle_error *error) {
    const lateral_source *source = context->model->lateral;
    if (source && source->fit)
        return (void *)context;
    error_set(
        error, SETTLE_ERROR_INPUT,
        "there is nothing to learn from: the problem must be \"photo\" with problem.examples, "
        "or \"features\" with a column called group, or with problem.groups");
    return NULL;
}

static bool solve(void *state, monitor *watch, bool warm, settle_error *error) {
    (void)warm;
    const solver_context *context = state;
    settle_result *result = watch->result;
    pool scratch = {0};
    /* The buffers of a fit are of no use to the next. */
    workspace *work = workspace_new((settle_device *)workspace_device(context->work),
                                    context->shared->kernels, error);
    if (!work)
        return false;
    const lateral_job job = {context->model,
                             work,
                             watch,
                             &scratch,
                             seed_bits(option_number(context->options, "seed")),
                             effort_of(context)};
    learned_interaction learned = {0};
    const bool ok = context->model->lateral->fit(&job, &learned, error);
    if (ok && learned.pair.weights) {
        learned_write(&learned, result_add_file(result, "learned.json"));
        result_set(result, FIELD_THRESHOLD, learned.threshold);
    }
    result_set(result, FIELD_ITERATIONS, (double)watch->reported.iteration);
    if (watch->halted)
        result->status = watch->cause;
    watch->inner_compile_seconds += *workspace_compile_seconds(work);
    workspace_free(work);
    pool_free(&scratch);
    return ok;
}

const solver_class lateral_solver = {
    .name = "learn",
    .help = "fits the CLM's interaction to labelled examples",
    .keys = (const key *const[]){solver_keys, effort_keys, keys, NULL},
    .defaults = "max_iterations=0",
    .models = BIT(MODEL_INTERACTION),
    .learns = true,
    .needs_device = always_on_device,
    .plan = plan,
    .solve = solve,
};
