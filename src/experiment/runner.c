/* Does an experiment's jobs in order, keeping devices open and a model loaded between them. */
#include "api/solver.h"
#include "base/files.h"
#include "base/numbers.h"
#include "config/expand.h"
#include "experiment/inputs.h"
#include "experiment/store.h"
#include "settle/tuning.h"
#include "tuning/profile.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    const char *spec;
    settle_device *device;
} open_device;

typedef struct {
    pool memory;
    settle_experiment *experiment;
    settle_event_callback callback;
    void *context;
    settle_event event;
    bool interrupted;
    job *current;

    open_device *devices;
    size_t device_count;
    settle_model *model;
    text model_config; /* what it was loaded from */
    double load_seconds;
    double collected_at, collect_seconds;
    bool uncollected;
} runner;

static bool announce(runner *self, settle_event_kind kind) {
    self->event.kind = kind;
    if (self->callback && !self->callback(self->context, &self->event))
        self->interrupted = true;
    self->event.progress = NULL;
    self->event.result = NULL;
    self->event.rows = NULL;
    return !self->interrupted;
}

static bool on_progress(void *context, const settle_progress *progress) {
    runner *self = context;
    self->event.progress = progress;
    return announce(self, SETTLE_EVENT_PROGRESS);
}

static bool on_rows(void *context, const char *rows, size_t bytes, settle_error *error) {
    runner *self = context;
    const char *out = self->experiment->out;
    self->event.rows = rows;
    announce(self, SETTLE_EVENT_ROWS);
    return !out || store_rows(out, self->current, rows, bytes, error);
}

static void close_device(void *device) {
    settle_device_close(device);
}

static settle_device *device_for(runner *self, const job *run, settle_error *error) {
    const short_text index = number_text(option_number(run->top, "device"));
    const char *spec =
                   option_text(run->top, "device") ? option_text(run->top, "device") : index.text,
               *profile = self->experiment->profile;
    for (size_t i = 0; i < self->device_count; i++)
        if (same(self->devices[i].spec, spec))
            return self->devices[i].device;
    settle_device *device = device_open_with(spec, profile, error);
    if (!device)
        return NULL;
    const open_device opened = {pool_format(&self->memory, "%s", spec), device};
    pool_defer(&self->memory, close_device, device);
    pool_grow(&self->memory, self->devices, self->device_count + 1);
    if (!pool_ok(&self->memory, error))
        return NULL;
    self->devices[self->device_count++] = opened;
    self->event.device = settle_device_describe(device);
    announce(self, SETTLE_EVENT_DEVICE);
    return device;
}

static bool load_model(runner *self, job *run, settle_error *error) {
    text config = {.owner = &run->memory};
    json_write(json_find(run->resolved, "problem"), -1, &config);
    run->inputs = inputs_stamp(run);
    text_add(&config, "%s", run->inputs);
    self->load_seconds = 0;
    if (!pool_ok(&run->memory, error))
        return false;
    if (self->model && same(config.data, text_string(&self->model_config)))
        return true;
    const double began = clock_now();
    settle_model_free(self->model);
    self->model = settle_model_new(run->problem, error);
    self->model_config.length = 0;
    text_append(&self->model_config, config.data, config.length);
    self->load_seconds = clock_now() - began;
    return self->model && pool_ok(&self->memory, error);
}

static settle_device *device_of_job(void *context, settle_error *error) {
    runner *self = context;
    return device_for(self, self->current, error);
}

static settle_solver *solver_for(runner *self, job *run, settle_error *error) {
    self->current = run;
    return load_model(self, run, error)
               ? settle_solver_new_lazy(device_of_job, self, self->model, run->solver, error)
               : NULL;
}

static bool request_extras(settle_solver *solver, const job *run, settle_error *error) {
    const cJSON *extras = json_find(run->resolved, "save");
    for (const cJSON *extra = extras->child; extra; extra = extra->next)
        if (!settle_solver_request(solver, extra->valuestring, error))
            return false;
    return settle_solver_request(solver, "pictures", error);
}

static void describe_device(const workspace *work, settle_result *result) {
    const settle_device *device = work ? workspace_device(work) : NULL;
    text tuning = {.owner = &result->memory};
    char hash[32] = "";
    if (work)
        snprintf(hash, sizeof hash, "%016" PRIx64, workspace_source_hash(work));
    if (work)
        tuning_describe(device, &tuning);
    result_set_text(result, "device.name", work ? settle_device_describe(device)->name : "host");
    result_set_text(result, "device.driver", work ? settle_device_describe(device)->driver : "");
    result_set_text(result, "device.tuning", text_string(&tuning));
    result_set_text(result, "device.kernels", hash);
}

static bool run_job(runner *self, job *run, settle_error *error) {
    const char *out = self->experiment->out;
    if (out)
        store_tidy(out, run);
    if (out && self->experiment->resume && store_has_finished(out, run, &self->event.status)) {
        self->uncollected = true;
        announce(self, SETTLE_EVENT_KEPT);
        return true;
    }
    if (!announce(self, SETTLE_EVENT_LOADING))
        return true;
    settle_solver *solver = solver_for(self, run, error);
    if (solver) {
        settle_solver_set_callback(solver, on_progress, self);
        settle_solver_set_output(solver, on_rows, self);
    }
    settle_result *result =
        solver && request_extras(solver, run, error) && settle_solve(solver, error)
            ? solver_take_result(solver)
            : NULL;
    if (result)
        describe_device(solver_workspace(solver), result);
    settle_solver_free(solver);
    if (!result)
        return false;

    announce(self, SETTLE_EVENT_SAVING);
    result_set(result, "seconds.load", self->load_seconds);
    const bool ok = pool_ok(&result->memory, error) && (!out || store_run(out, run, result, error));
    self->uncollected |= ok && out;
    self->event.result = result;
    self->event.status = result->status;
    if (ok)
        announce(self, SETTLE_EVENT_FINISHED);
    result_free(result);
    return ok;
}

static bool collect(runner *self, settle_error *error) {
    const double began = clock_now();
    self->uncollected = false;
    const bool ok = store_collect(self->experiment, self->experiment->out, NULL, error);
    self->collected_at = clock_now();
    self->collect_seconds = self->collected_at - began;
    return ok;
}

static bool check_inputs(const job *run, settle_error *error) {
    const settle_options *const sections[] = {run->problem, run->solver};
    for (size_t s = 0; s < COUNT_OF(sections); s++)
        for (const option *entry = sections[s]->entries;
             entry < sections[s]->entries + sections[s]->count; entry++)
            if (entry->value.type == KEY_PATH && file_unreadable(entry->value.text))
                return fail_input(error, "%s: cannot open it (%s.%s): %s", entry->value.text,
                                  s ? "solver" : "problem", entry->key->name,
                                  file_unreadable(entry->value.text));
    return true;
}

typedef bool (*job_action)(runner *self, job *run, settle_error *error);

static bool for_each_job(runner *self, job_action act, settle_error *error) {
    settle_experiment *experiment = self->experiment;
    bool ok = true;
    for (size_t index = 0; ok && index < experiment->jobs && !self->interrupted; index++) {
        if ((index + 1) % experiment->shards != experiment->shard)
            continue;
        job run;
        ok = job_at(experiment, index, &run, error);
        self->event = (settle_event){.label = run.label,
                                     .directory = run.directory,
                                     .index = index,
                                     .count = experiment->jobs};
        ok = ok && act(self, &run, error);
        pool_free(&run.memory);
        /* The summary is kept fresh for a kill, at no more than a twentieth of the time. */
        if (ok && self->uncollected &&
            clock_now() - self->collected_at > 20 * self->collect_seconds)
            ok = collect(self, error);
    }
    return ok;
}

static bool check_extras(const job *run, settle_error *error) {
    for (const cJSON *extra = json_find(run->resolved, "save")->child; extra; extra = extra->next)
        if (!solver_can_save(run->solver, run->kind->model, extra->valuestring, &(unsigned){0},
                             error))
            return fail_within(error, "%s: ", run->directory);
    return true;
}

/* What would fail a later run is found before the first begins. */
static bool check_job(runner *self, job *run, settle_error *error) {
    if (run->repeat > 0)
        return true;
    return check_inputs(run, error) && check_extras(run, error) &&
           (!solver_surely_needs_device(run->solver, run->kind->model) ||
            device_for(self, run, error));
}

static void runner_free(runner *self) {
    settle_model_free(self->model);
    pool_free(&self->memory);
}

bool settle_experiment_run(settle_experiment *experiment, settle_event_callback callback,
                           void *context, settle_error *error) {
    runner self = {.experiment = experiment,
                   .callback = callback,
                   .context = context,
                   .model_config = {.owner = &self.memory}};
    bool ok = experiment_expand(experiment, error) && for_each_job(&self, check_job, error) &&
              (!experiment->out || store_prepare(experiment->out, error)) &&
              for_each_job(&self, run_job, error);
    if (self.uncollected)
        ok = collect(&self, ok ? error : NULL) && ok;
    runner_free(&self);
    return ok;
}

static bool plan_job(runner *self, job *run, settle_error *error) {
    cJSON *runs = self->context, *entry = json_put(&self->memory, runs, NULL, cJSON_CreateObject());
    json_put_text(&self->memory, entry, "label", run->label);
    json_put_text(&self->memory, entry, "dir", run->directory);
    json_put_number(&self->memory, entry, "seed", option_number(run->solver, "seed"));
    if (run->swept)
        json_put(&self->memory, entry, "sweep", cJSON_Duplicate(run->swept, true));
    settle_solver *solver =
        check_inputs(run, error) && check_extras(run, error) ? solver_for(self, run, error) : NULL;
    double operations = 0;
    const bool ok =
        solver && solver_prepare(solver, error) && solver_cost(solver, &operations, error);
    const size_t bytes =
        ok && solver_workspace(solver) ? workspace_planned_bytes(solver_workspace(solver)) : 0;
    json_put_number(&self->memory, entry, "device_bytes", bytes);
    json_put_text(&self->memory, entry, "device_memory", bytes_text((double)bytes).text);
    json_put_number(&self->memory, entry, "operations", operations);
    settle_solver_free(solver);
    return ok;
}

const char *settle_experiment_plan(settle_experiment *experiment, settle_error *error) {
    if (!experiment_expand(experiment, error))
        return NULL;
    runner self = {.experiment = experiment, .model_config = {.owner = &self.memory}};
    text out = {.owner = &experiment->plan};
    cJSON *plan = json_own(&self.memory, cJSON_CreateObject());
    json_put(&self.memory, plan, "config", cJSON_Duplicate(experiment->resolved, true));
    self.context = json_put(&self.memory, plan, "runs", cJSON_CreateArray());
    bool ok = for_each_job(&self, plan_job, error);
    json_write(plan, 0, &out);
    ok = ok && pool_ok(&self.memory, error) && pool_ok(&experiment->plan, error);
    runner_free(&self);
    return ok ? out.data : NULL;
}
