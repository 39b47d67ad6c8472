/* The commands that run a config. All but `run` build theirs from their flags. */
#include "cli/commands.h"
#include "cli/terminal.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct session {
    const arguments *given;
    progress_line line;
    FILE *table; /* the closing table, gathered in memory; NULL if there is to be none */
    void (*answer)(struct session *self, const settle_result *result);
    settle_error error; /* of an answer */
    bool unanswered;
} session;

static void on_result(session *self, const settle_event *event) {
    const bool strict = argument(self->given, "--require-converged") != NULL;
    self->unanswered |= event->status == SETTLE_CONTRADICTION ||
                        event->status == SETTLE_NONE_FOUND ||
                        (strict && event->status != SETTLE_CONVERGED);
    if (self->table)
        print_row(self->table, event);
    if (!event->result)
        return;
    if (self->answer)
        self->answer(self, event->result);
    print_warnings(event, !self->answer);
}

static bool on_event(void *context, const settle_event *event) {
    session *self = context;
    if (event->kind != SETTLE_EVENT_DEVICE)
        set_at_stake(event->kind != SETTLE_EVENT_LOADING);
    if (event->kind == SETTLE_EVENT_LOADING || event->kind == SETTLE_EVENT_PROGRESS ||
        event->kind == SETTLE_EVENT_SAVING) {
        progress_show(&self->line, event);
        return !interrupted();
    }
    progress_clear(&self->line);
    if (event->kind == SETTLE_EVENT_ROWS)
        return (!self->answer || fputs(event->rows, stdout) >= 0) && !interrupted();
    if (event->kind != SETTLE_EVENT_DEVICE)
        on_result(self, event);
    else if (!self->line.quiet)
        fprintf(stderr, "settle: using the %s %s (%s)\n", event->device->type, event->device->name,
                event->device->platform);
    return !interrupted();
}

static bool apply_flag(settle_experiment *experiment, flag one, settle_error *error) {
    static const struct {
        const char *flag, *key;
    } shortcuts[] = {{"--evidence", "problem.evidence"},
                     {"--query", "problem.query"},
                     {"--cases", "problem.cases"},
                     {"--task", "solver.task"},
                     {"--solver", "solver.kind"}};
    static const char *const passed[] = {"--out", "--device", "--profile", "--shard", "--resume"};
    for (size_t i = 0; i < sizeof shortcuts / sizeof shortcuts[0]; i++)
        if (strcmp(one.name, shortcuts[i].flag) == 0)
            return settle_experiment_set_text(experiment, shortcuts[i].key, one.value, error);
    for (size_t i = 0; i < sizeof passed / sizeof passed[0]; i++)
        if (strcmp(one.name, passed[i]) == 0)
            return settle_experiment_flag(experiment, one.name + 2, one.value, error);
    if (strcmp(one.name, "--layers") == 0)
        return settle_experiment_set(experiment, "problem.layers", one.value, error);
    if (strcmp(one.name, "--set") != 0)
        return true;
    char name[256];
    const size_t length = strcspn(one.value, "=");
    if (!one.value[length] || length == 0 || length >= sizeof name) {
        error->code = SETTLE_ERROR_INPUT;
        snprintf(error->message, sizeof error->message,
                 "--set takes KEY=VALUE, such as solver.tolerance=1e-5, not \"%.80s\"", one.value);
        return false;
    }
    snprintf(name, sizeof name, "%.*s", (int)length, one.value);
    return settle_experiment_set(experiment, name, one.value + length + 1, error);
}

/* A flag that may be repeated gives its key one value on each line. */
static bool apply_list(settle_experiment *experiment, const arguments *given, const char *name,
                       const char *key, settle_error *error) {
    char *lines = NULL;
    size_t size = 0;
    FILE *list = open_memstream(&lines, &size);
    for (size_t i = 0; list && i < given->count; i++)
        if (strcmp(given->flags[i].name, name) == 0)
            fprintf(list, "%s\n", given->flags[i].value);
    *error = (settle_error){SETTLE_ERROR_SYSTEM, "out of memory"};
    const bool ok = list && fclose(list) == 0 &&
                    (size == 0 || settle_experiment_set_text(experiment, key, lines, error));
    free(lines);
    return ok;
}

static bool print_plan(settle_experiment *experiment, settle_error *error) {
    const char *plan = settle_experiment_plan(experiment, error);
    return plan && puts(plan) >= 0;
}

/* Takes over the experiment, which is NULL if `error` says why there is none. */
static int conduct(session *self, settle_experiment *experiment, settle_error *error) {
    const arguments *given = self->given;
    bool ok = experiment && apply_list(experiment, given, "--given", "problem.given", error) &&
              apply_list(experiment, given, "--ask", "problem.ask", error) &&
              apply_list(experiment, given, "--ignore", "problem.ignore", error);
    for (size_t i = 0; ok && i < given->count; i++)
        ok = apply_flag(experiment, given->flags[i], error);
    self->line = progress_start(argument(given, "--quiet") != NULL);
    ok = ok &&
         (argument(given, "--dry-run") ? print_plan(experiment, error)
                                       : settle_experiment_run(experiment, on_event, self, error));
    progress_clear(&self->line);
    settle_experiment_free(experiment);
    if (!ok || self->error.code)
        return complain(ok ? &self->error : error);
    return interrupted() ? EXIT_INTERRUPTED : self->unanswered ? EXIT_NO_ANSWER : EXIT_SUCCESS;
}

static settle_experiment *unless_failed(settle_experiment *experiment, bool ok) {
    if (!ok)
        settle_experiment_free(experiment);
    return ok ? experiment : NULL;
}

/* `experiment` may be NULL, and is freed on a failure. */
static settle_experiment *with_key(settle_experiment *experiment, const char *key,
                                   const char *value, settle_error *error) {
    return unless_failed(experiment,
                         experiment && settle_experiment_set_text(experiment, key, value, error));
}

/* Runs the operand, into results/<its name> unless --out says otherwise. `experiment` has had the
 * command's own keys set, and is NULL if `error` says why that failed. */
static int run_config(session self, settle_experiment *experiment, settle_error *error) {
    const arguments *given = self.given;
    const char *slash = strrchr(given->operand, '/'), *name = slash ? slash + 1 : given->operand,
               *dot = strrchr(name, '.');
    char out[PATH_MAX], *rows = NULL;
    size_t size = 0;
    snprintf(out, sizeof out, "results/%.*s",
             (int)(dot && dot > name + strspn(name, ".") ? (size_t)(dot - name) : strlen(name)),
             name);
    experiment = unless_failed(experiment,
                               experiment && settle_experiment_flag(experiment, "out", out, error));
    self.table = argument(given, "--quiet") ? NULL : open_memstream(&rows, &size);
    const int code = conduct(&self, experiment, error);
    if (self.table && fclose(self.table) == 0 && size > 0) {
        print_heading(stdout);
        printf("%sreport: %s/report.html\n", rows,
               argument(given, "--out") ? argument(given, "--out") : out);
    }
    free(rows);
    return code;
}

int command_run(const arguments *given) {
    settle_error error = {0};
    return run_config((session){given, .answer = NULL},
                      settle_experiment_open(given->operand, &error), &error);
}

static int run_on_file(session self, const char *config) {
    settle_error error = {0};
    settle_experiment *experiment = settle_experiment_parse(config, &error);
    return conduct(&self, with_key(experiment, "problem.file", self.given->operand, &error),
                   &error);
}

static void print_text(const settle_result *result, const char *name) {
    if (settle_result_text(result, name))
        fputs(settle_result_text(result, name), stdout);
    fflush(stdout);
}

static void answer_inference(session *self, const settle_result *result) {
    const char *kind = settle_result_text(result, "solver"),
               *answer = settle_result_text(result, "answer");
    const double iterations = settle_result_number(result, "iterations");
    print_text(result, "answer.txt");
    print_text(result, "answer.csv");
    const bool in_bulk = settle_result_number(result, "cases") >= 0,
               answered = in_bulk || settle_result_text(result, "answer.txt") ||
                          settle_result_text(result, "answer.csv");
    self->unanswered |= !answered;
    if (self->line.quiet)
        return;
    fprintf(stderr, "settle: solver %s", kind);
    if (settle_solver_describe(kind)) /* a step of auto's search has only its name */
        fprintf(stderr, " (%s)", settle_solver_describe(kind));
    if (in_bulk)
        fprintf(stderr, ", %.0f cases", settle_result_number(result, "cases"));
    else if (iterations > 0)
        fprintf(stderr, ", %s after %.0f iterations",
                settle_status_name(settle_result_status(result)), iterations);
    if (answered)
        fprintf(stderr, ": the answer is %s\n", answer ? answer : "approximate");
    else
        fputs(": there is no answer\n", stderr);
    if (settle_result_number(result, "error_estimate") >= 0)
        fprintf(stderr, "settle: the mean error of the marginals is about %.1g\n",
                settle_result_number(result, "error_estimate"));
    if (answered && settle_result_number(result, "gap") > 0)
        fprintf(stderr, "settle: the best log10 score is at most %.6g above this one\n",
                settle_result_number(result, "gap"));
    if (answer && strcmp(answer, "exact") != 0 && settle_result_text(result, "reason"))
        fprintf(stderr, "settle: %s\n", settle_result_text(result, "reason"));
}

static void tell_groups(const session *self, const settle_result *result) {
    if (!self->line.quiet)
        fprintf(stderr, "settle: %.0f groups, objective %.8g\n",
                settle_result_number(result, "groups"), settle_result_number(result, "objective"));
}

static void answer_segments(session *self, const settle_result *result) {
    const char *path = argument(self->given, "-o");
    if (!path || settle_array_save(settle_result_array(result, "labels.png"), path, &self->error))
        tell_groups(self, result);
}

static void answer_groups(session *self, const settle_result *result) {
    print_text(result, "labels.csv");
    tell_groups(self, result);
}

static void answer_learning(session *self, const settle_result *result) {
    const char *path = argument(self->given, "-o");
    char name[16];
    if (path) {
        snprintf(name, sizeof name, "learned%s", strrchr(path, '.'));
        settle_result_save(result, name, path, &self->error);
    }
    if (!self->line.quiet)
        fprintf(stderr,
                "settle: %.0f iterations of %s, with %s inference: a log-likelihood of %.8g for "
                "each of %.0f cases\n",
                settle_result_number(result, "iterations"), settle_result_text(result, "method"),
                settle_result_text(result, "answer"),
                settle_result_number(result, "log_likelihood") /
                    settle_result_number(result, "cases"),
                settle_result_number(result, "cases"));
}

/* So that a long solve is not lost at its end. */
static bool can_write(const char *path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path ? path : "");
    if (!path || access(path, W_OK) == 0 || access(dirname(copy), W_OK) == 0)
        return true;
    fprintf(stderr, "settle: %s: cannot write it: %s\n", path, strerror(errno));
    return false;
}

int command_learn(const arguments *given) {
    const char *path = argument(given, "-o"), *dot = path ? strrchr(path, '.') : NULL;
    settle_error error = {0};
    if (path && !(dot && (!strcmp(dot, ".bif") || !strcmp(dot, ".uai") || !strcmp(dot, ".json")))) {
        fprintf(stderr, "settle: %s: a model is saved as .bif, .uai or .json\n", path);
        return EXIT_USAGE;
    }
    if (!can_write(path))
        return EXIT_SYSTEM;
    const char *kind = strrchr(given->operand, '.');
    settle_experiment *experiment =
        !kind || strcasecmp(kind, ".json") == 0
            ? settle_experiment_open(given->operand, &error)
            : with_key(settle_experiment_parse("{\"problem\": {\"kind\": \"model\"}}", &error),
                       "problem.file", given->operand, &error);
    experiment = with_key(experiment, "solver.kind", "learn", &error);
    return run_config((session){given, .answer = answer_learning},
                      dot ? with_key(experiment, "solver.format", dot + 1, &error) : experiment,
                      &error);
}

int command_infer(const arguments *given) {
    return run_on_file((session){given, .answer = answer_inference},
                       "{\"problem\": {\"kind\": \"model\"}, \"solver\": {\"kind\": \"auto\"}}");
}

int command_segment(const arguments *given) {
    const char *path = argument(given, "-o");
    if (!path && !argument(given, "--out")) {
        fputs("settle segment: say where the result goes, with -o OUT.png or --out DIR\n", stderr);
        return EXIT_USAGE;
    }
    if (!can_write(path))
        return EXIT_SYSTEM;
    return run_on_file((session){given, .answer = answer_segments},
                       "{\"problem\": {\"kind\": \"image\"}}");
}

int command_group(const arguments *given) {
    return run_on_file((session){given, .answer = answer_groups},
                       "{\"problem\": {\"kind\": \"matrix\"}}");
}

int command_report(const arguments *given) {
    settle_error error;
    size_t found = 0, expected = 0;
    if (!settle_report(given->operand, &found, &expected, &error))
        return complain(&error);
    if (found < expected)
        fprintf(stderr,
                "settle: warning: %zu of the %zu runs are missing; settle run --resume does them\n",
                expected - found, expected);
    if (!argument(given, "--quiet"))
        printf("%zu runs\nreport: %s/report.html\n", found, given->operand);
    return EXIT_SUCCESS;
}

int command_keys(const arguments *given) {
    settle_error error;
    char *reference = settle_reference(
        argument(given, "--format") ? argument(given, "--format") : "text", &error);
    if (!reference)
        return complain(&error);
    fputs(reference, stdout);
    free(reference);
    return EXIT_SUCCESS;
}
