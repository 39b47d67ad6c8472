/* Does an experiment's jobs in order. Several ranks first do together those that they split, and
 * then each takes the next of the others whenever it is free. */
#include "experiment/runner.h"

#include "api/solver.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/system.h"
#include "config/expand.h"
#include "experiment/foreign_runs.h"
#include "experiment/job_cache.h"
#include "experiment/record.h"
#include "experiment/store.h"
#include "experiment/summary.h"
#include "settle/tuning.h"
#include "tuning/profile.h"

#include <stdio.h>

typedef struct {
    settle_experiment *experiment;
    settle_event_callback callback;
    void *context;
    settle_event event;
    bool interrupted;
    job_cache kept;

    job *current;
    ranks *together;      /* that are at the current job, if it is not this one alone */
    const char *obstacle; /* why they could not split it after all, or NULL */
    size_t ticket;        /* which of the jobs that are not split is this rank's next */
    size_t passed;        /* how many of those have gone by */
    double collected_at, collect_seconds;
    bool uncollected;
    warning_list moved; /* of files, and not yet told */
} runner;

static bool announce(runner *self, settle_event_kind kind) {
    self->event.kind = kind;
    if (self->callback && !self->callback(self->context, &self->event))
        self->interrupted = true;
    self->event.progress = NULL;
    self->event.result = NULL;
    self->event.rows = NULL;
    self->event.kept = NULL;
    self->event.warning = NULL;
    return !self->interrupted;
}

static void announce_moves(runner *self) {
    for (size_t i = 0; self->experiment->notices && i < self->moved.count; i++) {
        self->event.warning = self->moved.lines[i];
        announce(self, SETTLE_EVENT_WARNING);
    }
    self->moved.count = 0;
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

static void on_compile(void *context) {
    announce(context, SETTLE_EVENT_COMPILING);
}

static settle_device *device_of_job(void *context, settle_error *error) {
    runner *self = context;
    bool is_new = false;
    settle_device *device =
        job_cache_device(&self->kept, self->experiment, self->current, &is_new, error);
    if (is_new) {
        self->event.device = settle_device_describe(device);
        announce(self, SETTLE_EVENT_DEVICE);
        settle_device_on_compile(device, self->experiment->notices ? on_compile : NULL, self);
    }
    return device;
}

static bool check_extras(const job *run, unsigned *wanted, settle_error *error) {
    for (const cJSON *extra = json_find(run->resolved, "save")->child; extra; extra = extra->next) {
        unsigned bit = 0;
        if (!solver_can_save(run->solver, run->kind->model, extra->valuestring, &bit, error))
            return fail_within(error, "%s: ", run->directory);
        *wanted |= bit;
    }
    return true;
}

static bool request_extras(settle_solver *solver, const job *run, settle_error *error) {
    const cJSON *extras = json_find(run->resolved, "save");
    for (const cJSON *extra = extras->child; extra; extra = extra->next)
        if (!settle_solver_request(solver, extra->valuestring, error))
            return false;
    return settle_solver_request(solver, "pictures", error);
}

static const splitting *splitting_of(const job *run) {
    return solver_find(solvers, run->kind->model, run->solver->kind)->splits;
}

static bool splits_models(const settle_experiment *experiment) {
    return experiment->ranks &&
           (experiment->split == SPLIT_AUTO
                ? divide_up(experiment->jobs, experiment->shards) < experiment->ranks->count
                : experiment->split == SPLIT_MODELS);
}

/* In slabs if the solver can take those, and else whole. */
static bool load_model(runner *self, job *run, settle_error *error) {
    const splitting *splits = splitting_of(run);
    unsigned wanted = 0;
    self->obstacle = splits_models(self->experiment) && !splits ? "this solver is not split" : NULL;
    if (!self->together || !splits)
        return job_cache_model(&self->kept, run, (cutting){0}, error);
    const cutting cut =
        splits->grain ? (cutting){self->together, splits->grain(run->solver)} : (cutting){0};
    if (!check_extras(run, &wanted, error) || !job_cache_model(&self->kept, run, cut, error))
        return false;
    self->obstacle = solver_obstacle(run->solver, self->kept.model, wanted, self->together->count);
    if (self->obstacle && model_slab(self->kept.model).ranks) {
        if (!job_cache_model(&self->kept, run, (cutting){0}, error))
            return false;
        self->obstacle =
            solver_obstacle(run->solver, self->kept.model, wanted, self->together->count);
    }
    return true;
}

static settle_solver *solver_for(runner *self, const job *run, settle_error *error) {
    return solver_new((device_source){device_of_job, self}, self->obstacle ? NULL : self->together,
                      self->kept.model, run->solver, error);
}

/* The most that any rank has sent since `before`. */
static void describe_traffic(ranks *all, rank_traffic before, settle_result *result) {
    static const field_id fields[] = {FIELD_RANKS_EXCHANGES, FIELD_RANKS_EXCHANGED_BYTES,
                                      FIELD_RANKS_AGREEMENTS, FIELD_RANKS_AGREED_BYTES};
    double sent[] = {
        all->sent.exchanges - before.exchanges, all->sent.exchanged_bytes - before.exchanged_bytes,
        all->sent.agreements - before.agreements, all->sent.agreed_bytes - before.agreed_bytes};
    ranks_combine(all, sent, 0, COUNT_OF(sent));
    result_set(result, FIELD_RANKS_COUNT, all->count);
    for (size_t i = 0; i < COUNT_OF(sent); i++)
        result_set(result, fields[i], sent[i]);
}

static settle_result *solve_job(runner *self, job *run, const checkpoint_terms *checkpoints,
                                settle_error *error) {
    const rank_traffic before = self->together ? self->together->sent : (rank_traffic){0};
    settle_solver *solver = solver_for(self, run, error);
    if (solver) {
        settle_solver_set_callback(solver, on_progress, self);
        settle_solver_set_output(solver, on_rows, self);
        solver_keep_checkpoints(solver, checkpoints->seconds > 0 ? checkpoints : NULL);
    }
    settle_result *result =
        solver && request_extras(solver, run, error) && settle_solve(solver, error)
            ? solver_take_result(solver)
            : NULL;

    settle_solver_free(solver);
    if (result && self->obstacle)
        result_warn(result, "one rank solved this alone: %s", self->obstacle);
    else if (result && self->together)
        describe_traffic(self->together, before, result);
    return result;
}

static bool save_job(runner *self, job *run, settle_result *result, settle_error *error) {
    const char *out = self->experiment->out;
    announce(self, SETTLE_EVENT_SAVING);
    result_set(result, FIELD_SECONDS_LOAD, self->kept.load_seconds);
    if (!pool_ok(&result->memory, error))
        return false;
    if (!ranks_leads(self->together))
        return !out || store_slabs(out, run, result, error);
    const bool stored = !out || store_run(out, run, result, &self->moved, error);
    announce_moves(self);
    if (!stored)
        return false;
    self->uncollected |= out != NULL;
    self->event.result = result;
    self->event.status = result->status;
    announce(self, SETTLE_EVENT_FINISHED);
    return true;
}

static bool keep_if_finished(runner *self, job *run, bool *kept, settle_error *error) {
    input_files *inputs = &self->kept.inputs;
    const char *directory = store_directory(self->experiment->out, run);
    drafts_remove_abandoned(directory);
    if (!inputs_find(inputs, run, error))
        return false;
    const cJSON *record =
        self->experiment->resume ? record_if_finished(directory, run, inputs) : NULL;
    settle_result *result = record ? record_result(record, error) : NULL;
    if (!result)
        return !record;
    *kept = self->uncollected = true;
    self->event.kept = result;
    self->event.status = result->status;
    announce(self, SETTLE_EVENT_KEPT);
    result_free(result);
    return true;
}

/* One rank reads the inputs through for all, since each of the others may need only its part. */
static bool stamp_job(runner *self, job *run, settle_error *error) {
    char stamp[64] = "";
    if (ranks_leads(self->together))
        snprintf(stamp, sizeof stamp, "%s", inputs_stamp(&self->kept.inputs));
    ranks_broadcast(self->together, stamp, sizeof stamp);
    run->inputs = pool_format(&run->memory, "%s", stamp);
    run->source = record_source(self->experiment, run);
    return pool_ok(&self->kept.inputs.memory, error) && pool_ok(&run->memory, error);
}

static bool run_job(runner *self, job *run, settle_error *error) {
    const settle_experiment *experiment = self->experiment;
    const bool leads = ranks_leads(self->together);
    bool kept = false;
    if (experiment->out && leads && !keep_if_finished(self, run, &kept, error))
        return false;
    if (ranks_any(self->together, kept) ||
        ranks_any(self->together, !announce(self, SETTLE_EVENT_LOADING)))
        return true;
    /* In this order, so that a vast file which its header rules out is never read through. */
    if (!load_model(self, run, error) || (experiment->out && !stamp_job(self, run, error)))
        return false;
    if (self->obstacle && !leads)
        return true;
    const checkpoint_terms checkpoints =
        experiment->out
            ? store_checkpoint_terms(experiment->out, run, &self->kept.inputs, experiment->resume)
            : (checkpoint_terms){0};
    settle_result *result =
        pool_ok(&run->memory, error) ? solve_job(self, run, &checkpoints, error) : NULL;
    const bool ok = result && save_job(self, run, result, error);
    if (ok && leads && experiment->out && result->status != SETTLE_INTERRUPTED)
        file_remove(checkpoints.path);
    result_free(result);
    return ok;
}

static bool is_split(const runner *self, const job *run) {
    return splits_models(self->experiment) && splitting_of(run);
}

static bool run_if_split(runner *self, job *run, settle_error *error) {
    return !is_split(self, run) || run_job(self, run, error);
}

static bool run_if_own(runner *self, job *run, settle_error *error) {
    ranks *all = self->experiment->ranks;
    if (is_split(self, run))
        return true;
    if (all && (self->passed == 0 || self->ticket < self->passed))
        self->ticket = all->by->take_tickets(all, 1);
    return (all && self->ticket != self->passed++) || run_job(self, run, error);
}

static bool collect(runner *self, settle_error *error) {
    const double began = clock_now();
    self->uncollected = false;
    const bool ok =
        summary_write(self->experiment, self->experiment->out, NULL, &self->moved, error);
    announce_moves(self);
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
    for (size_t index = 0; ok && index < experiment->jobs; index++) {
        if ((self->interrupted = ranks_any(self->together, self->interrupted)))
            break;
        if ((index + 1) % experiment->shards != experiment->shard)
            continue;
        job run;
        ok = job_at(experiment, index, &run, error);
        self->event = (settle_event){.label = run.label,
                                     .directory = run.directory,
                                     .index = index,
                                     .count = experiment->jobs};
        self->current = &run;
        ok = ok && act(self, &run, error);
        self->current = NULL;
        self->event.label = self->event.directory = "";
        pool_free(&run.memory);
        /* The summary is kept fresh for a kill, at no more than a twentieth of the time. */
        if (ok && self->uncollected && ranks_leads(experiment->ranks) &&
            clock_now() - self->collected_at > 20 * self->collect_seconds)
            ok = collect(self, error);
    }
    return ok;
}

/* SETTLE_DEVICE is for all runs, and so may name a device that only others need. */
static bool names_device(const runner *self, const job *run) {
    const char *spec = option_text(run->top, "device"),
               *usual = self->experiment->device ? NULL : environment("SETTLE_DEVICE");
    return !spec || !(same(spec, "auto") || (usual && same(spec, usual)));
}

/* What would fail a later run is found before the first begins. */
static bool check_job(runner *self, job *run, settle_error *error) {
    if (run->repeat > 0)
        return true;
    return check_inputs(run, error) && check_extras(run, &(unsigned){0}, error) &&
           ((!names_device(self, run) &&
             !solver_surely_needs_device(run->solver, run->kind->model)) ||
            device_of_job(self, error));
}

/* Sees that nothing of the user's is in the way of what will be written. */
static bool prepare(runner *self, settle_error *error) {
    const char *out = self->experiment->out;
    guard watch = {self->experiment, &self->kept.inputs, .summary = NULL};
    if (!out && self->experiment->outputs.count == 0)
        return true;
    const bool ok = (!out || directory_prepare(out, error)) && guard_check(&watch, error) &&
                    (!out || move_foreign_runs(&watch, &self->moved, error));
    pool_free(&watch.memory);
    self->uncollected = self->moved.count > 0;
    announce_moves(self);
    return ok;
}

static bool run_jobs(runner *self, settle_error *error) {
    const settle_experiment *experiment = self->experiment;
    if (ranks_leads(experiment->ranks) && !prepare(self, error))
        return false;
    ranks_wait(experiment->ranks);
    self->together = experiment->ranks;
    if (splits_models(experiment) && !for_each_job(self, run_if_split, error))
        return false;
    self->together = NULL;
    if (!for_each_job(self, run_if_own, error))
        return false;
    if (self->interrupted && experiment->ranks) /* so that no other rank starts a run either */
        experiment->ranks->by->take_tickets(experiment->ranks, experiment->jobs);
    self->uncollected =
        ranks_any(experiment->ranks, self->uncollected) && ranks_leads(experiment->ranks);
    return true;
}

static bool drop_rows(void *context, const char *rows, size_t bytes, settle_error *error) {
    (void)context, (void)rows, (void)bytes, (void)error;
    return true;
}

/* What a run will compile shows only as it goes. The time for compiling is not counted. */
static bool begin_job(runner *self, job *run, settle_error *error) {
    if (run->repeat > 0 || !announce(self, SETTLE_EVENT_LOADING))
        return true;
    settle_solver *solver =
        settle_options_set(run->solver, "max_seconds", "0.5", error) && load_model(self, run, error)
            ? solver_for(self, run, error)
            : NULL;
    if (solver) {
        settle_solver_set_callback(solver, on_progress, self);
        settle_solver_set_output(solver, drop_rows, NULL);
    }
    const bool ok = solver && request_extras(solver, run, error) && settle_solve(solver, error);
    settle_solver_free(solver);
    return ok;
}

bool settle_experiment_run(settle_experiment *experiment, settle_event_callback callback,
                           void *context, settle_error *error) {
    runner self = {.experiment = experiment, .callback = callback, .context = context};
    self.moved.owner = &self.kept.memory;
    bool ok =
        experiment_expand(experiment, error) && for_each_job(&self, check_job, error) &&
        (experiment->compile ? cache_is_writable(error) && for_each_job(&self, begin_job, error)
                             : run_jobs(&self, error));
    if (self.uncollected)
        ok = collect(&self, ok ? error : NULL) && ok;
    job_cache_free(&self.kept);
    return ok;
}

bool experiment_share(settle_experiment *experiment, ranks *all, const char *split,
                      settle_error *error) {
    static const key choices = {"--split", .choices = "auto|runs|models"};
    const int chosen = split ? key_choice_index(&choices, split) : SPLIT_AUTO;
    if (chosen < 0)
        return fail_input(error, "--split takes auto, runs or models, not \"%.40s\"", split);
    experiment->ranks = all->count > 1 ? all : NULL;
    experiment->split = (split_choice)chosen;
    return true;
}

static bool plan_job(runner *self, job *run, settle_error *error) {
    cJSON *runs = self->context,
          *entry = json_put(&self->kept.memory, runs, NULL, cJSON_CreateObject());
    json_put_text(&self->kept.memory, entry, "label", run->label);
    json_put_text(&self->kept.memory, entry, "dir", run->directory);
    json_put_number(&self->kept.memory, entry, "seed", option_number(run->solver, "seed"));
    if (run->swept)
        json_put(&self->kept.memory, entry, "sweep", cJSON_Duplicate(run->swept, true));
    settle_solver *solver = check_inputs(run, error) && check_extras(run, &(unsigned){0}, error) &&
                                    load_model(self, run, error)
                                ? solver_for(self, run, error)
                                : NULL;
    double operations = 0;
    const bool ok =
        solver && solver_prepare(solver, error) && solver_cost(solver, &operations, error);
    const size_t bytes =
        ok && solver_workspace(solver) ? workspace_planned_bytes(solver_workspace(solver)) : 0;
    json_put_number(&self->kept.memory, entry, "device_bytes", bytes);
    json_put_text(&self->kept.memory, entry, "device_memory", bytes_text((double)bytes).text);
    json_put_number(&self->kept.memory, entry, "operations", operations);
    settle_solver_free(solver);
    return ok;
}

const char *settle_experiment_plan(settle_experiment *experiment, settle_error *error) {
    if (!experiment_expand(experiment, error))
        return NULL;
    runner self = {.experiment = experiment};
    text out = {.owner = &experiment->plan};
    cJSON *plan = json_own(&self.kept.memory, cJSON_CreateObject());
    json_put(&self.kept.memory, plan, "config", cJSON_Duplicate(experiment->resolved, true));
    self.context = json_put(&self.kept.memory, plan, "runs", cJSON_CreateArray());
    bool ok = for_each_job(&self, plan_job, error);
    json_write(plan, 0, &out);
    ok = ok && pool_ok(&self.kept.memory, error) && pool_ok(&experiment->plan, error);
    job_cache_free(&self.kept);
    return ok ? out.data : NULL;
}
