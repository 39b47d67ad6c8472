#include "solvers/auto/contest.h"

#include "solve/answer.h"

#include <math.h>

static const double TRIAL = 0.1; /* of the effort; of any time left, three times that */

static const double MIDDLING = 0.005; /* mean error */

typedef struct {
    instance *solver;
    settle_result *result;
    double error;
    bool in_doubt;
} entry;

static bool enter(entry *out, instance *solver, double effort, double time, monitor *watch,
                  settle_error *error) {
    *out = (entry){solver, result_new(error), INFINITY, true};
    if (!out->result)
        return false;
    out->result->wanted = watch->result->wanted & solver->class->extras;
    solver->context.share = effort;
    if (!instance_prepare(solver, error) ||
        !instance_solve_within(solver, watch, time, out->result, false, error))
        return false;
    out->error = fmin(settle_result_number(out->result, "error_estimate"), INFINITY);
    out->in_doubt = settle_result_number(out->result, "in_doubt") != 0;
    return true;
}

static bool is_proof(const entry *self) {
    return self->result->status == SETTLE_CONTRADICTION ||
           same(settle_result_text(self->result, "answer"), "exact");
}

/* Whether a trial on a grid had too little effort to tell anything, and the `rest` would be enough.
 */
static bool is_starved(const entry *self, double rest) {
    const solver_context *context = &self->solver->context;
    return context->model->kind == MODEL_GRID &&
           settle_result_number(self->result, "effort_needed") <=
               rest * option_number(context->options, "effort");
}

/* Estimates that are both in doubt say too little to unseat the first. Nor does a middling one, if
 * the first was starved. */
static bool beats(const entry *later, const entry *first, double rest) {
    return !later->in_doubt && !(is_starved(first, rest) && later->error > MIDDLING) &&
           (first->in_doubt || later->error < first->error);
}

/* Raises each variable's error to half of its distance from another answer, and returns the mean
 * distance. With no `errors`, it only measures. */
static double compare(const settle_result *own, const settle_result *other, float *errors) {
    const settle_array *a = settle_result_array(own, "marginals");
    const float *b = result_data(other, "marginals");
    if (!a || !b)
        return 0;
    const size_t states = a->shape[a->rank - 1], variables = array_items(a) / states;
    double sum = 0;
    for (size_t v = 0; v < variables; v++) {
        float distance = 0;
        for (size_t i = v * states; i < (v + 1) * states; i++)
            distance += fabsf(((const float *)a->data)[i] - b[i]) / 2;
        if (errors)
            errors[v] = fmaxf(errors[v], distance / 2);
        sum += distance;
    }
    return sum / (double)variables;
}

/* Whether two answers that are both sure of themselves cannot both be right. */
static bool conflict(const entry *a, const entry *b) {
    return !a->in_doubt && !b->in_doubt &&
           compare(a->result, b->result, NULL) > 3 * (a->error + b->error) + 1e-3;
}

static void admit_conflict(settle_result *result, const entry *other) {
    const settle_array *errors = settle_result_array(result, "errors");
    float *each = result_data(result, "errors");
    double sum = 0;
    compare(result, other->result, each);
    for (size_t v = 0; v < array_items(errors); v++)
        sum += each[v];
    result_set(result, "error_estimate", sum / (double)array_items(errors));
    answer_doubt(result, "a short trial of \"%s\" gave other marginals",
                 other->solver->class->name);
}

static void announce(const entry *winner, const entry *trials, size_t count, monitor *watch) {
    settle_result *result = watch->result;
    text reason = {.owner = &result->memory};
    result_absorb(result, winner->result);
    result->status = watch->halted ? watch->cause : result->status;
    winner->solver->context.shared->working = winner->solver;
    text_add(&reason, "an exact answer was out of reach");
    bool all_in_doubt = count > 1 && !is_proof(winner) && !winner->in_doubt;
    for (size_t i = 0; i < count; i++)
        all_in_doubt &= trials[i].in_doubt && !is_starved(&trials[i], INFINITY);
    if (all_in_doubt)
        answer_doubt(result, "so was that of every short trial");
    for (size_t i = 0; count > 1 && i < count; i++) {
        text_add(&reason, "%s%s at %.1g%s", i ? ", " : "; short trials put the error of ",
                 trials[i].solver->class->name, trials[i].error,
                 trials[i].in_doubt ? " (in doubt)" : "");
        if (trials[i].solver != winner->solver && conflict(winner, &trials[i]))
            admit_conflict(result, &trials[i]);
    }
    result_set_text(result, "reason", text_string(&reason));
}

static bool could_improve(const entry *self) {
    return !is_proof(self) &&
           (self->in_doubt ||
            self->error > option_number(self->solver->context.options, "tolerance"));
}

bool contest_run(instance *rivals, size_t count, double share, monitor *watch,
                 settle_error *error) {
    entry trials[MOST_RIVALS] = {0}, final = {0};
    const entry *best = &trials[0];
    const bool alone = count == 1;
    const double rest = (1 - TRIAL * (double)count) * share;
    size_t tried = 0;
    bool ok = true;
    do {
        entry *next = &trials[tried];
        ok = enter(next, &rivals[tried++], alone ? share : TRIAL * share, alone ? 1 : 3 * TRIAL,
                   watch, error);
        best = ok && next != best && (is_proof(next) || beats(next, best, rest)) ? next : best;
    } while (ok && tried < count && !watch->halted && !is_proof(best));

    if (ok && !alone && !watch->halted && could_improve(best)) {
        ok = enter(&final, best->solver, rest, 1, watch, error);
        const bool cut_short = ok && final.result->status != SETTLE_CONVERGED;
        if (cut_short && !is_proof(&final) && final.error > best->error)
            best->result->status = final.result->status;
        else
            best = &final;
    }
    if (ok)
        announce(best, trials, tried, watch);
    for (size_t i = 0; i < tried; i++)
        result_free(trials[i].result);
    result_free(final.result);
    return ok;
}
