#include "api/solver.h"

#include "api/bulk.h"
#include "api/kernels.h"
#include "api/samples.h"
#include "api/unaries.h"
#include "base/numbers.h"
#include "device/replacements.h"
#include "io/models/model_file.h"
#include "problems/codes/frames.h"
#include "settle/settle.h"
#include "solve/cases.h"

#include <math.h>

struct settle_solver {
    pool memory;
    solver_shared shared;
    inquiry question;
    settle_options *options;

    const settle_model *model;
    settle_model posed; /* the model, with the evidence and the cases of the solve at hand */
    bool own_evidence;  /* which then stays in the question */
    double *soft;       /* of that evidence, as a model's */
    own_unaries unaries;
    uint32_t *asked; /* NULL for the model's */
    size_t asked_count;
    bool own_cases;
    settle_cases cases;
    char *cases_file;    /* in place of those, or NULL */
    char *encoding;      /* of that file, or NULL for the model's */
    char *other_columns; /* likewise */
    case_output output;
    bool has_written;          /* to that, in this solve */
    const code_model *frames;  /* of the solve at hand, or NULL for the model's */
    const settle_array *shots; /* the same */

    unsigned wanted;
    settle_progress_callback callback;
    void *callback_context;
    const checkpoint_terms *checkpoints;
    settle_result *result;
};

const char *settle_version(void) {
    return SETTLE_VERSION;
}

static bool pose_model(settle_solver *solver, settle_error *error) {
    const settle_model *model = solver->model;
    inquiry *question = &solver->question;
    settle_model *posed = &solver->posed;
    *posed = *model;
    question->wanted = solver->wanted;
    if (solver->frames)
        posed->code = *solver->frames;
    if (solver->shots)
        faults_pose(&posed->faults, solver->shots);
    if (solver->own_evidence)
        posed->soft = solver->soft;
    if (!unaries_pose(&solver->unaries, posed, &solver->memory, error))
        return false;
    if (model->kind != MODEL_GRAPH)
        return true;
    question->asked = solver->asked ? solver->asked : model->asked;
    question->asked_count = solver->asked ? solver->asked_count : model->asked_count;
    posed->graph.observed = question->observed;
    if (solver->own_evidence)
        posed->seen = (evidence){0};
    else
        memcpy(question->observed, model->graph.observed,
               model->graph.variables * sizeof *question->observed);
    if (solver->own_cases) {
        posed->cases = solver->cases;
        posed->cases_file = solver->cases_file;
        posed->has_cases = true;
    }
    if (solver->encoding)
        posed->encoding = solver->encoding;
    if (solver->other_columns)
        posed->other_columns = solver->other_columns;
    return true;
}

bool solver_prepare(settle_solver *solver, settle_error *error) {
    return pose_model(solver, error) && inquiry_pose(&solver->question, NULL, error) &&
           instance_prepare(&solver->question.solver, error);
}

/* The keys that were given, on top of the defaults for this model. */
static bool adopt_options(settle_solver *solver, const settle_options *given, settle_error *error) {
    const settle_model *model = solver->model;
    settle_options *own = solver->options =
        settle_solver_options(model, given ? given->kind : NULL, error);
    for (size_t i = 0; own && given && i < given->count; i++) {
        const option *entry = &given->entries[i];
        if (!entry->given)
            continue;
        if (!entry->value.type && options_find(own, entry->key->name))
            options_open(own, entry->key->name);
        else if (!options_assign(own, entry->key->name, entry->value, error))
            return false;
    }
    replacements *kernels = solver->shared.kernels =
        own && options_check(own, error) ? replacements_find(&solver->memory, own, error) : NULL;
    const solver_class *class =
        kernels ? solver_options_narrow(own, model->kind, kernels, error) : NULL;
    const solver_class *usual = solver_find(solvers, model->kind, NULL);
    if (class && !class->keys && model->kind == MODEL_GRAPH &&
        usual->tasks & BIT(option_task(own)) && lowering_is_vast(&model->graph))
        class = usual; /* auto's other choices all need tables */
    solver->posed = *model;
    return class &&
           inquiry_init(&solver->question, class, own, &solver->posed, &solver->shared, error);
}

/* After a failure, so that the next solve starts clean. Returns whether to try again at once: a
 * plan has met a limit of the device, and neither the caller nor another rank has seen any work.
 */
static bool start_over(settle_solver *solver) {
    solver_shared *shared = &solver->shared;
    instance_forget(&solver->question.solver);
    if (!shared->device || device_setbacks(shared->device) == shared->setbacks)
        return false;
    shared->setbacks = device_setbacks(shared->device);
    return !solver->has_written && !solver->question.solver.context.ranks;
}

settle_solver *solver_new(device_source devices, ranks *all, const settle_model *model,
                          const settle_options *options, settle_error *error) {
    if (!model)
        error_set(error, SETTLE_ERROR_INPUT, "settle_solver_new needs a model");
    pool memory = {0};
    settle_solver *solver = model ? pool_array(&memory, settle_solver, 1) : NULL;
    if (!pool_ok(&memory, error) || !solver)
        return NULL;
    *solver = (settle_solver){
        .memory = memory, .shared = {.table = solvers, .devices = devices}, .model = model};
    if (adopt_options(solver, options, error)) {
        solver->question.solver.context.ranks = all;
        do {
            if (pose_model(solver, error) && inquiry_pose(&solver->question, NULL, error) &&
                instance_plan(&solver->question.solver, error))
                return solver;
        } while (start_over(solver));
    }
    settle_solver_free(solver);
    return NULL;
}

settle_solver *settle_solver_new_lazy(settle_device_callback get, void *context,
                                      const settle_model *model, const settle_options *options,
                                      settle_error *error) {
    return solver_new((device_source){get, context}, NULL, model, options, error);
}

static settle_device *the_given_device(void *device, settle_error *error) {
    if (!device)
        error_set(error, SETTLE_ERROR_INPUT, "this solver needs a device, and was given none");
    return device;
}

settle_solver *settle_solver_new(settle_device *device, const settle_model *model,
                                 const settle_options *options, settle_error *error) {
    return settle_solver_new_lazy(the_given_device, device, model, options, error);
}

bool settle_solver_set_evidence(settle_solver *solver, const int32_t *states, size_t count,
                                settle_error *error) {
    if (!model_is_graph(solver->model, error) ||
        !evidence_copy(&solver->model->graph, states, count, solver->question.observed, error))
        return false;
    solver->own_evidence = states != NULL;
    pool_release(&solver->memory, solver->soft);
    solver->soft = NULL;
    return true;
}

static bool copy_evidence_of_model(settle_solver *solver, settle_error *error) {
    const settle_model *model = solver->model;
    const factor_graph *graph = &model->graph;
    if (model->seen.samples > 1)
        return fail_input(error, "soft evidence cannot join an evidence file of several samples");
    if (!settle_solver_set_evidence(solver, graph->observed, graph->variables, error))
        return false;
    if (model->soft)
        solver->soft = pool_copy(&solver->memory, model->soft, graph->first_state[graph->variables],
                                 sizeof *model->soft);
    return pool_ok(&solver->memory, error);
}

bool settle_solver_set_soft_evidence(settle_solver *solver, size_t variable, const double *weights,
                                     size_t count, settle_error *error) {
    return model_is_graph(solver->model, error) &&
           (solver->own_evidence || copy_evidence_of_model(solver, error)) &&
           evidence_weigh(&solver->model->graph, variable, weights, count, &solver->soft,
                          &solver->memory, error);
}

bool settle_solver_set_unaries(settle_solver *solver, const settle_array *values,
                               settle_error *error) {
    return unaries_set(&solver->unaries, solver->model, values, &solver->memory, error);
}

bool settle_solver_ask(settle_solver *solver, const uint32_t *variables, size_t count,
                       settle_error *error) {
    if (!model_is_graph(solver->model, error) ||
        (variables && !variables_check(&solver->model->graph, variables, count, error)))
        return false;
    pool_release(&solver->memory, solver->asked);
    solver->asked =
        variables ? pool_copy(&solver->memory, variables, count, sizeof *variables) : NULL;
    solver->asked_count = count;
    return pool_ok(&solver->memory, error);
}

bool settle_solver_set_cases(settle_solver *solver, const settle_cases *cases,
                             settle_error *error) {
    if (!model_is_graph(solver->model, error) ||
        (cases && !cases_check(&solver->model->graph, cases, error)))
        return false;
    solver->own_cases = cases != NULL;
    solver->cases = cases ? *cases : (settle_cases){0};
    pool_release(&solver->memory, solver->cases_file);
    solver->cases_file = NULL;
    return true;
}

static bool replace_text(settle_solver *solver, char **kept, const char *text,
                         settle_error *error) {
    pool_release(&solver->memory, *kept);
    *kept = text ? pool_format(&solver->memory, "%s", text) : NULL;
    return pool_ok(&solver->memory, error);
}

bool settle_solver_set_cases_file(settle_solver *solver, const char *path, settle_error *error) {
    if (!settle_solver_set_cases(solver, NULL, error))
        return false;
    solver->cases_file = path ? pool_format(&solver->memory, "%s", path) : NULL;
    solver->own_cases = solver->cases_file != NULL;
    return pool_ok(&solver->memory, error);
}

bool settle_solver_set_cases_encoding(settle_solver *solver, const char *name,
                                      settle_error *error) {
    return replace_text(solver, &solver->encoding, name, error);
}

bool settle_solver_ignore_columns(settle_solver *solver, const char *names, settle_error *error) {
    return replace_text(solver, &solver->other_columns, names, error);
}

void settle_solver_set_output(settle_solver *solver, settle_output_callback write, void *context) {
    solver->output = (case_output){write, context};
}

void settle_solver_set_callback(settle_solver *solver, settle_progress_callback callback,
                                void *context) {
    solver->callback = callback;
    solver->callback_context = context;
}

void solver_keep_checkpoints(settle_solver *solver, const checkpoint_terms *terms) {
    solver->checkpoints = terms;
}

void solver_may_pass_over_kernels(settle_solver *solver) {
    solver->shared.kernels->may_pass_over = true;
}

bool settle_solver_request(settle_solver *solver, const char *extra, settle_error *error) {
    unsigned bit = 0;
    if (!solver_can_save(solver->options, solver->model->kind, extra, &bit, error))
        return false;
    solver->wanted |= bit;
    return true;
}

static bool add_model(const settle_model *model, settle_result *result, settle_error *error) {
    pool scratch = {0};
    factor_graph lowered;
    const bool grid = model->kind == MODEL_GRID;
    const bool ok = (!grid || grid_lower(&model->grid, &lowered, &scratch, error)) &&
                    model_file_write_observed(grid ? &lowered : &model->graph, model->beta,
                                              result_add_file(result, "model.uai"), error);
    pool_free(&scratch);
    return ok;
}

static monitor monitor_for(const settle_solver *solver, double max_seconds, settle_result *result) {
    return (monitor){.result = result,
                     .max_seconds = max_seconds,
                     .callback = solver->callback,
                     .context = solver->callback_context,
                     .opening_seconds = &solver->shared.opening_seconds};
}

static bool finish(settle_solver *solver, settle_result *result, settle_error *error) {
    const settle_model *model = &solver->posed;
    return (!(solver->wanted & WANT_MODEL) || model->kind == MODEL_FAULTS ||
            add_model(model, result, error)) &&
           (!model->problem || !model->problem->finish ||
            model->problem->finish(model, solver->options, result, error));
}

/* One solve of the question as it stands, which must be prepared. */
static bool run(settle_solver *solver, bool warm, double max_seconds, settle_result *result,
                settle_error *error) {
    inquiry *question = &solver->question;
    monitor watch = monitor_for(solver, max_seconds, result);
    watch.checkpoints = result == solver->result ? solver->checkpoints : NULL; /* not of a sample */
    result->wanted = solver->wanted;
    warning_add_all(&result->warnings, &solver->model->warnings);
    return instance_solve(&question->solver, &watch, warm, error) &&
           inquiry_restore(question, result, error) && inquiry_select(question, result, error) &&
           finish(solver, result, error);
}

/* An approximate solver has an answer whenever it is stopped, so each sample gets an even part of
 * the time that is left. An exact one needs what it needs. One that may
 * be either gets a quarter at a time while it is exact. */
static double seconds_for_sample(const settle_solver *solver, double left, size_t samples_left) {
    const double planning = solver->question.solver.plan_seconds;
    const instance *working = solver->shared.working;
    const size_t sharers = solver->question.solver.class->accuracy == EXACT ? 1
                           : working && working->class->accuracy == EXACT
                               ? size_min(samples_left, 4)
                               : samples_left;
    return planning + fmax(left - planning, 1e-9) / (double)sharers;
}

static bool solve_sample(settle_solver *solver, sample_stack *stack, bool warm, double max_seconds,
                         settle_error *error) {
    settle_result *part = result_new(error);
    const bool ok = part && inquiry_pose(&solver->question, NULL, error) &&
                    instance_prepare(&solver->question.solver, error) &&
                    run(solver, warm, max_seconds, part, error);
    if (ok)
        sample_stack_add(stack, part);
    result_free(part);
    return ok;
}

static bool run_samples(settle_solver *solver, bool warm, monitor *watch, settle_error *error) {
    settle_model *posed = &solver->posed;
    sample_stack stack = sample_stack_start(solver->result, posed->seen.samples);
    sample_lanes lanes = {.run = {&solver->question}, .watch = watch};
    const bool together = !warm && !(solver->wanted & ~(unsigned)(WANT_PICTURES | WANT_PACKED));
    bool ok = true;
    warning_add_all(&stack.all->warnings, &solver->model->warnings);
    while (ok && stack.done < stack.samples) {
        settle_result *part = NULL;
        ok = !together || sample_from_lanes(&lanes, &posed->seen, stack.done, &part, error);
        evidence_observe(&posed->seen, stack.done, &posed->graph);
        if (ok && part) {
            ok = finish(solver, part, error);
            sample_stack_add(&stack, part);
            continue;
        }
        const double left = watch->max_seconds -
                            fmax(result_number(stack.all, FIELD_SECONDS_SOLVE), 0) - lanes.seconds;
        const bool out_of_time = watch->max_seconds && left <= 0 && stack.done > 0;
        if (stack.all->status == SETTLE_INTERRUPTED || watch->halted || out_of_time)
            break;
        const double limit =
            watch->max_seconds ? seconds_for_sample(solver, left, stack.samples - stack.done) : 0;
        ok = ok && solve_sample(solver, &stack, warm, limit, error);
    }
    sample_lanes_finish(&lanes, &stack);
    if (ok)
        sample_stack_finish(&stack);
    return ok && pool_ok(&stack.all->memory, error);
}

static bool write_rows(void *context, const char *rows, size_t bytes, settle_error *error) {
    settle_solver *solver = context;
    solver->has_written = true;
    return solver->output.write(solver->output.context, rows, bytes, error);
}

static bool run_in_bulk(settle_solver *solver, monitor *watch, settle_error *error) {
    settle_result *result = solver->result;
    const case_output output = {solver->output.write ? write_rows : NULL, solver};
    if (solver->posed.seen.samples > 1)
        return fail_input(error,
                          "cases and gradients cannot join an evidence file of several samples");
    warning_add_all(&result->warnings, &solver->model->warnings);
    if (!(solver->wanted & WANT_GRADIENT
              ? answer_gradient(&solver->question, &solver->posed, watch, error)
              : answer_cases(&solver->question, &solver->posed, output, watch, error)))
        return false;
    result_set(result, FIELD_SECONDS_COMPILE, monitor_compile_seconds(watch));
    result_set(result, FIELD_SECONDS_SOLVE, monitor_seconds(watch));
    return pool_ok(&result->memory, error);
}

static bool dispatch(settle_solver *solver, bool warm, settle_error *error) {
    monitor watch =
        monitor_for(solver, option_number(solver->options, "max_seconds"), solver->result);
    if (!pose_model(solver, error))
        return false;
    monitor_start(&watch, 0);
    const bool infers = !solver->question.solver.class->learns;
    if (solver->posed.soft && solver->posed.has_cases &&
        (!infers || solver->wanted & WANT_GRADIENT))
        return fail_input(error, "soft evidence goes with a question, and not with a fit or the "
                                 "likelihood of cases");
    if (infers && (solver->posed.has_cases || solver->wanted & WANT_GRADIENT))
        return run_in_bulk(solver, &watch, error);
    if (infers && solver->posed.seen.samples > 1)
        return solver->question.asked
                   ? fail_input(
                         error,
                         "an evidence file of several samples is answered for all variables; "
                         "to ask about some, give the samples as cases")
                   : run_samples(solver, warm, &watch, error);
    return solver_prepare(solver, error) &&
           run(solver, warm, watch.max_seconds, solver->result, error);
}

static const settle_result *solve(settle_solver *solver, bool warm, settle_error *error) {
    const bool only_encodes = solver->frames && !solver->frames->llr;
    solver->has_written = false;
    do {
        result_free(solver->result);
        solver->result = result_new(error);
        if (!solver->result || !dispatch(solver, warm, error))
            continue;
        describe_device(solver_workspace(solver), solver->result);
        if (only_encodes || account_for_kernels(&solver->question.solver, solver->result, error))
            return solver->result;
    } while (start_over(solver));
    return NULL;
}

const settle_result *settle_solve(settle_solver *solver, settle_error *error) {
    return solve(solver, false, error);
}
const settle_result *settle_solve_again(settle_solver *solver, settle_error *error) {
    return solve(solver, true, error);
}

static const settle_result *solve_frames(settle_solver *solver, const settle_array *given,
                                         bool decodes, settle_error *error) {
    const settle_model *model = solver->model;
    if (model->kind != MODEL_CODE || !given) {
        error_set(error, SETTLE_ERROR_INPUT,
                  given ? "this model is not a code" : "there are no frames");
        return NULL;
    }
    pool scratch = {0};
    warning_list warnings = {.owner = &scratch};
    code_model frames = model->code;
    ndarray view;
    const bool ok =
        ndarray_view(given, decodes ? "llr" : "bits", &view, error) &&
        (decodes ? frames_take_llr(&frames, &view, model->beta, &scratch, &warnings, error)
                 : frames_take_bits(&frames, &view, &scratch, error));
    solver->frames = &frames;
    const settle_result *result = ok ? solve(solver, false, error) : NULL;
    solver->frames = NULL;
    if (result)
        warning_add_all(&solver->result->warnings, &warnings);
    pool_free(&scratch);
    return result;
}

const settle_result *settle_decode(settle_solver *solver, const settle_array *received,
                                   settle_error *error) {
    if (solver->model->kind != MODEL_FAULTS || !received)
        return solve_frames(solver, received, true, error);
    solver->shots = received;
    const settle_result *result = solve(solver, false, error);
    solver->shots = NULL;
    return result;
}

const settle_result *settle_encode(settle_solver *solver, const settle_array *bits,
                                   settle_error *error) {
    return solve_frames(solver, bits, false, error);
}

const workspace *solver_workspace(const settle_solver *solver) {
    return solver->shared.working ? solver->shared.working->context.work
                                  : solver->question.solver.context.work;
}

bool solver_cost(settle_solver *solver, double *operations, settle_error *error) {
    return instance_cost(&solver->question.solver, operations, error);
}

settle_result *solver_take_result(settle_solver *solver) {
    settle_result *result = solver->result;
    solver->result = NULL;
    return result;
}

void settle_solver_free(settle_solver *solver) {
    if (!solver)
        return;
    inquiry_free(&solver->question);
    result_free(solver->result);
    settle_options_free(solver->options);
    pool_free(&solver->memory);
}
