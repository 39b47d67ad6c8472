#include "solve/instance.h"

#include "base/numbers.h"
#include "device/replacements.h"
#include "solve/job_size.h"

#include <math.h>

static const double CASE_ON_HOST = 1 << 17; /* the work of a case alone, for each variable */

void instance_init(instance *self, const solver_class *class, const settle_options *options,
                   const settle_model *model, solver_shared *shared) {
    *self = (instance){
        class, {&self->plan_memory, model, options, NULL, shared, self, .share = 1}, .state = NULL};
}

settle_options *options_for_inner(const solver_class *class, const solver_context *outer,
                                  pool *owner, settle_error *error) {
    const settle_options *given = outer->options;
    settle_options *options =
        options_own(owner, options_new(class->name, class->keys, error), error);
    if (!options || !options_default(options, class->defaults, error))
        return NULL;
    for (const option *entry = given->entries; entry < given->entries + given->count; entry++)
        if (entry->given && entry->value.type && options_find(options, entry->key->name) &&
            !options_assign(options, entry->key->name, entry->value, error))
            return NULL;
    return options;
}

void instance_forget(instance *self) {
    if (self->context.shared && self->context.shared->working == self)
        self->context.shared->working = NULL;
    workspace_free(self->on_device);
    workspace_free(self->on_spare);
    pool_free(&self->plan_memory);
    self->context.work = self->on_device = self->on_spare = self->state = NULL;
    self->usual = NULL;
    self->has_solved = false;
}

static double planning_clock(const instance *self) {
    return clock_now() - self->context.shared->opening_seconds;
}

static settle_device *get_device(solver_shared *shared, settle_error *error) {
    if (shared->device)
        return shared->device;
    const double began = clock_now();
    shared->device = shared->devices.get(shared->devices.context, error);
    shared->opening_seconds += clock_now() - began;
    shared->setbacks = shared->device ? device_setbacks(shared->device) : 0;
    return shared->device;
}

/* Ranks that share a solve have been given their devices on purpose. */
static bool may_pass_over(const instance *self, const settle_device *device) {
    return device && device_is_optional(device) && !self->context.shared->devices.is_firm &&
           !self->context.ranks;
}

static bool is_slight(const instance *self, double work) {
    return work * fmax(self->context.shared->repeats, 1) < WORTH_A_GPU;
}

/* With NAN for `work`, that of its usual job. */
static settle_device *device_for(instance *self, double work, settle_error *error) {
    settle_device *device = get_device(self->context.shared, error);
    settle_device *spare = may_pass_over(self, device) ? device_spare(device) : NULL;
    if (!spare)
        return device;
    if (isnan(work))
        work = job_work(self->class, &self->context);
    return is_slight(self, work / device_rate(spare, job_family(self->class, self->context.model)))
               ? spare
               : device;
}

double instance_rate(instance *self, family kernels, double work) {
    const settle_device *device = device_for(self, work, &(settle_error){0});
    return device ? device_rate(device, kernels) : 1;
}

bool instance_prefers_host(instance *self, double host_work) {
    solver_shared *shared = self->context.shared;
    if (!is_slight(self, host_work) ||
        (shared->kernels && replacements_unused(shared->kernels, true, NULL)))
        return false;
    const settle_device *device = get_device(shared, &(settle_error){0});
    return may_pass_over(self, device) && !device_spare(device);
}

bool instance_may_stay_on_host(const instance *self) {
    const solver_shared *shared = self->context.shared;
    return self->class == shared->outermost && shared->device && !shared->devices.is_firm &&
           !self->context.ranks && !device_is_asked_for(shared->device);
}

static workspace *open_workspace(solver_shared *shared, settle_device *device,
                                 settle_error *error) {
    const bool was_connected = device_is_connected(device);
    const double began = clock_now();
    workspace *work = workspace_new(device, shared->kernels, error);
    shared->opening_seconds += clock_now() - began;
    if (work && !was_connected && shared->devices.on_connect)
        shared->devices.on_connect(shared->devices.context, device);
    return work;
}

static workspace *work_on(instance *self, settle_device *device, monitor *watch,
                          settle_error *error) {
    solver_shared *shared = self->context.shared;
    if (!device)
        return NULL;
    workspace **work = device == shared->device ? &self->on_device : &self->on_spare;
    if (!*work)
        *work = open_workspace(shared, device, error);
    shared->has_used_gpu |= self->on_device != NULL;
    if (*work && watch) {
        const double so_far = monitor_compile_seconds(watch);
        watch->compile_seconds = workspace_compile_seconds(*work);
        watch->inner_compile_seconds += so_far - monitor_compile_seconds(watch);
    }
    return self->context.work = *work;
}

workspace *instance_workspace(instance *self, monitor *watch, settle_error *error) {
    if (!self->usual) {
        self->usual = device_for(self, NAN, error);
        self->repeats = self->context.shared->repeats;
    }
    return work_on(self, self->usual, watch, error);
}

workspace *instance_workspace_for(instance *self, double work, monitor *watch,
                                  settle_error *error) {
    return work_on(self, device_for(self, work, error), watch, error);
}

/* Cases may come after the plan, and call for another device. */
static bool is_misplaced(instance *self) {
    return self->usual && self->repeats != self->context.shared->repeats &&
           self->usual != device_for(self, NAN, NULL);
}

bool instance_plan(instance *self, settle_error *error) {
    const solver_class *class = self->class;
    const settle_model *model = self->context.model;
    const uint32_t tables = model->kind == MODEL_GRAPH ? model->graph.table_revision : 0;
    if (self->state && self->revision == model->revision &&
        (class->follows_tables || self->table_revision == tables) && !is_misplaced(self) &&
        !(class->outgrown && class->outgrown(self->state)))
        return true;
    const double began = planning_clock(self);
    instance_forget(self);
    if (class->needs_device && class->needs_device(self->context.options) &&
        !instance_workspace(self, NULL, error))
        return false;
    self->revision = model->revision;
    self->table_revision = tables;
    self->state = class->plan(&self->context, error);
    self->plan_seconds += planning_clock(self) - began;
    return self->state != NULL;
}

bool instance_prepare(instance *self, settle_error *error) {
    if (!instance_plan(self, error))
        return false;
    const double began = planning_clock(self);
    self->context.shared->working = self; /* unless its refresh prepares another */
    const bool ok = !self->class->refresh || self->class->refresh(self->state, error);
    self->plan_seconds += planning_clock(self) - began;
    return ok;
}

bool instance_cost(instance *self, double *operations, settle_error *error) {
    *operations = INFINITY;
    return !self->class->cost || self->class->cost(self->state, &self->context, operations, error);
}

static void fit_monitor(const instance *self, monitor *watch) {
    const workspace *work = self->context.work;
    const uint32_t limit = option_count(self->context.options, "max_iterations");
    watch->max_iterations = limit ? limit : UINT32_MAX;
    watch->compile_seconds = work ? workspace_compile_seconds(work) : NULL;
    watch->opening_seconds = &self->context.shared->opening_seconds;
}

static bool solve_from(instance *self, monitor *watch, double spent, bool warm,
                       settle_error *error) {
    const workspace *work = self->context.work;
    settle_result *result = watch->result;
    if (work && !workspace_ok(work, error))
        return false;
    fit_monitor(self, watch);
    const double compiled = monitor_compile_seconds(watch);
    monitor_start(watch, spent);
    self->plan_seconds = 0;
    result->solver = self->class->name;
    if (!self->class->solve(self->state, watch, warm && self->has_solved, error))
        return false;
    self->has_solved = result->status != SETTLE_CONTRADICTION;
    result_set(result, FIELD_SECONDS_COMPILE, monitor_compile_seconds(watch) - compiled);
    result_set(result, FIELD_SECONDS_SOLVE, monitor_seconds(watch));
    return pool_ok(&result->memory, error);
}

bool instance_solve(instance *self, monitor *watch, bool warm, settle_error *error) {
    return solve_from(self, watch, self->plan_seconds, warm, error);
}

bool instance_solve_within(instance *self, monitor *outer, double share, settle_result *result,
                           bool warm, settle_error *error) {
    const double now = monitor_seconds(outer); /* which has counted the planning */
    monitor inner = {.result = result, .callback = outer->callback, .context = outer->context};
    if (outer->max_seconds > 0)
        inner.max_seconds = fmin(outer->max_seconds, now + share * (outer->max_seconds - now));
    if (self->keeps_checkpoints)
        inner.checkpoints = outer->checkpoints;
    if (outer->halted)
        inner = (monitor){.result = result, .max_seconds = now + GRACE_SECONDS};
    inner.truth = self->keeps_truth ? outer->truth : NULL;
    if (!solve_from(self, &inner, now, warm, error))
        return false;
    outer->inner_compile_seconds += result_number(result, FIELD_SECONDS_COMPILE);
    if (inner.checkpoints) /* a resumed solve has taken up the clock of the earlier one */
        outer->origin -= fmax(monitor_seconds(&inner) - monitor_seconds(outer), 0);
    if (monitor_interrupted(&inner))
        monitor_halt(outer, SETTLE_INTERRUPTED);
    return true;
}

bool instance_solve_cases(instance *self, case_batch *batch, monitor *outer, settle_error *error) {
    const double host_work = CASE_ON_HOST * (double)settle_model_size(self->context.model);
    if (!self->class->solve_cases ||
        (self->class->accuracy == EXACT && instance_prefers_host(self, host_work)))
        return true;
    if (!instance_plan(self, error))
        return false;
    monitor inner = {.result = outer->result,
                     .max_seconds = outer->max_seconds,
                     .callback = outer->callback,
                     .context = outer->context};
    fit_monitor(self, &inner);
    const double compiled = monitor_compile_seconds(&inner);
    monitor_start(&inner, monitor_seconds(outer));
    inner.reported = outer->reported;
    self->context.shared->working = self;
    batch->solver = self->class->name;
    const bool ok = self->class->solve_cases(self->state, batch, &inner, error);
    outer->inner_compile_seconds += monitor_compile_seconds(&inner) - compiled;
    if (inner.halted)
        monitor_halt(outer, inner.cause);
    return ok;
}
