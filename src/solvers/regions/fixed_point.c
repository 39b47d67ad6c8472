#include "solvers/regions/fixed_point.h"

#include "base/numbers.h"
#include "solve/effort.h"
#include "solvers/exact/layout.h"

#include <math.h>
#include <stdio.h>

enum {
    SWEEPS = 2000, /* for each start, and about as many for all; any messages will serve, settled or
                      not */
    FEW_EDGES = 1 << 15, /* a larger model gets only the first two starts */
};

/* Starts that lean to one state find the modes of a ferromagnet, which noise seldom does. */
static const char *const starts[] = {"uniform", "random", "0", "1", "random", "random"};

/* Messages come as floats, whose zeros may be rounding. */
static const double LEAST_MESSAGE = 1e-20;
static const double DIFFERENT = 0.01; /* total variation */

double variable_distance(const network *net, uint32_t variable, const double *a, const double *b) {
    const size_t first = net->first_entry[net->unary_leaf[variable]];
    double distance = 0;
    for (size_t i = first; i < first + net->shape.states[variable]; i++)
        distance += fabs(a[i] - b[i]) / 2;
    return distance;
}

/* Adds `sign` times a vector along one axis of a leaf. */
static void add_along(const network *net, uint32_t leaf, uint32_t axis, const double *vector,
                      double sign, double *logs) {
    const size_t states = net->shape.states[axis];
    size_t stride = 1;
    for (const uint32_t *inner = leaf_axes(&net->shape, leaf); *inner != axis; inner++)
        stride *= net->shape.states[*inner];
    for (size_t i = net->first_entry[leaf]; i < net->first_entry[leaf + 1];)
        for (size_t k = 0; k < states; k++)
            for (const size_t end = i + stride; i < end; i++)
                logs[i] += sign * vector[k];
}

/* Returns whether it took all as they are. */
static bool move_messages(const network *net, const settle_array *messages, double *row,
                          double *logs) {
    const reduced_graph *reduced = net->reduced;
    bool faithful = true;
    for (uint32_t edge = 0; edge < reduced->edges; edge++) {
        const uint32_t variable = reduced->variable_of[edge],
                       leaf = net->factor_leaf[reduced->factor_of[edge]];
        const float *message = (const float *)messages->data + edge * messages->shape[1];
        if (net->shape.states[variable] == 1 || leaf_rank(&net->shape, leaf) < 2)
            continue;
        for (size_t k = 0; k < net->shape.states[variable]; k++) {
            const double chance = message[network_state(net, variable, k)];
            faithful &= chance >= LEAST_MESSAGE;
            row[k] = log(fmax(chance, LEAST_MESSAGE));
        }
        add_along(net, leaf, variable, row, -1, logs);
        add_along(net, net->unary_leaf[variable], variable, row, 1, logs);
    }
    return faithful;
}

/* Scales each leaf so that its belief sums to 1. Unaries come first, as the factors' beliefs need.
 */
static void normalise(const network *net, fixed_point *point) {
    const network_shape *shape = &net->shape;
    for (uint32_t leaf = 0; leaf < shape->leaves; leaf++) {
        const size_t first = net->first_entry[leaf], count = net->first_entry[leaf + 1] - first;
        memcpy(point->beliefs + first, point->logs + first, count * sizeof *point->logs);
        for (uint32_t i = 0; leaf_rank(shape, leaf) > 1 && i < leaf_rank(shape, leaf); i++) {
            const uint32_t axis = leaf_axes(shape, leaf)[i];
            add_along(net, leaf, axis, point->logs + net->first_entry[net->unary_leaf[axis]], 1,
                      point->beliefs);
        }
        const double total = exponentiate(point->beliefs + first, count);
        for (size_t i = first; i < first + count; i++)
            point->logs[i] -= total;
        point->log_z += total;
        point->widest_range =
            fmax(point->widest_range, finite_range(point->logs + first, count, &(bool){false}));
    }
}

static bool rewrite(fixed_point *out, pool *owner, const network *net, const settle_result *run,
                    settle_error *error) {
    const size_t entries = net->first_entry[net->shape.leaves];
    double *row = pool_array(owner, double, net->reduced->graph->widest);
    *out = (fixed_point){
        pool_copy(owner, net->logs, entries, sizeof *net->logs), pool_array(owner, double, entries),
        .converged = run->status == SETTLE_CONVERGED, .exact = run->answer == ANSWER_EXACT};
    if (!pool_ok(owner, error))
        return false;
    out->exact &= move_messages(net, settle_result_array(run, ARRAY_MESSAGES), row, out->logs);
    normalise(net, out);
    pool_release(owner, row);
    return true;
}

static bool differ(const network *net, const fixed_point *a, const fixed_point *b) {
    for (uint32_t v = 0; v < net->shape.variables; v++)
        if (variable_distance(net, v, a->beliefs, b->beliefs) > DIFFERENT)
            return true;
    return false;
}

static bool beats(const fixed_point *a, const fixed_point *b) {
    return !b->logs || (a->converged != b->converged ? a->converged : a->log_z > b->log_z);
}

static void swap(fixed_point *a, fixed_point *b) {
    const fixed_point old = *a;
    *a = *b;
    *b = old;
}

static void rank_among(fixed_points *all, fixed_point found, const network *net, pool *owner) {
    if (beats(&found, &all->best))
        swap(&found, &all->best);
    if (found.logs && differ(net, &found, &all->best) && beats(&found, &all->rival))
        swap(&found, &all->rival);
    pool_release(owner, found.logs);
    pool_release(owner, found.beliefs);
}

static bool run_start(const solver_context *context, size_t index, monitor *watch,
                      settle_result *run, settle_error *error) {
    const solver_class *usual = solver_find(context->shared->table, context->model->kind, NULL);
    char settings[128];
    pool scratch = {0};
    instance inner = {0};
    snprintf(settings, sizeof settings,
             "task=mar,tolerance=1e-4,max_iterations=%u,init=%s,seed=%.0f",
             effort_sweeps(context->model, SWEEPS), starts[index],
             fmod(option_number(context->options, "seed") + (double)index, KEY_WHOLE));
    settle_options *options = options_for_inner(usual, context, &scratch, error);
    bool ok = options && options_set_all(options, settings, error);
    if (ok)
        instance_init(&inner, usual, options, context->model, context->shared);
    run->wanted = WANT_MESSAGES;
    ok = ok && instance_prepare(&inner, error) &&
         instance_solve_within(&inner, watch, 0.5, run, false, error);
    instance_forget(&inner);
    context->shared->working = context->owner;
    pool_free(&scratch);
    return ok;
}

/* Logs that are halfway between the network's and a point's have its messages at half strength. */
static bool fade(fixed_point *out, const fixed_point *from, pool *owner, const network *net,
                 settle_error *error) {
    const size_t entries = net->first_entry[net->shape.leaves];
    *out = (fixed_point){pool_array(owner, double, entries), pool_array(owner, double, entries),
                         .log_z = 0};
    if (!pool_ok(owner, error))
        return false;
    for (size_t i = 0; i < entries; i++)
        out->logs[i] = (net->logs[i] + from->logs[i]) / 2;
    normalise(net, out);
    return true;
}

bool fixed_points_find(fixed_points *out, pool *owner, const solver_context *context,
                       const network *net, monitor *watch, settle_error *error) {
    const size_t count = net->reduced->edges > FEW_EDGES ? 2 : COUNT_OF(starts);
    bool ok = true, more = true;
    double sweeps = 0;
    *out = (fixed_points){0};
    for (size_t index = 0; ok && more && index < count; index++) {
        fixed_point found;
        settle_result *run = result_new(error);
        ok = run && run_start(context, index, watch, run, error);
        out->contradiction = ok && run->status == SETTLE_CONTRADICTION;
        ok = ok && (out->contradiction || rewrite(&found, owner, net, run, error));
        if (ok && !out->contradiction)
            rank_among(out, found, net, owner);
        sweeps += ok ? result_number(run, FIELD_ITERATIONS) : 0;
        more = ok && (index == 0 || sweeps < effort_sweeps(context->model, SWEEPS)) &&
               !out->contradiction && !out->best.exact && run->status != SETTLE_TIME_LIMIT &&
               monitor_work_on(watch);
        result_free(run);
    }
    out->faded = ok && !out->contradiction && !out->best.exact && !out->rival.logs;
    return ok && (!out->faded || fade(&out->rival, &out->best, owner, net, error));
}
