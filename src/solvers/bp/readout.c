#include "solvers/bp/readout.h"

#include "base/numbers.h"
#include "solvers/bp/decode.h"

#include <math.h>

bool readout_init(readout *self, pool *owner, const settle_model *model, bool max_product,
                  settle_error *error) {
    *self = (readout){.model = model};
    if (model->kind == MODEL_GRID && !grid_lower(&model->grid, &self->lowered, owner, error))
        return false;
    if (!reduced_build(&self->reduced, owner,
                       model->kind == MODEL_GRID ? &self->lowered : &model->graph, model->beta,
                       max_product, error))
        return false;
    self->best = pool_array(owner, int32_t, self->reduced.variables);
    return host_bp_init(&self->host, owner, &self->reduced, max_product, error);
}

bool readout_observe(readout *self, bool *feasible, settle_error *error) {
    if (self->model->kind == MODEL_GRID)
        grid_lower_unaries(&self->model->grid, &self->lowered);
    self->best_score = -INFINITY;
    self->refuted = false;
    return reduced_observe(&self->reduced, feasible, error);
}

/* The sum of p x value, with 0 x -inf as 0. */
static double expectation(const double *probabilities, const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += probabilities[i] > 0 ? probabilities[i] * values[i] : 0;
    return sum;
}

bool marginal_set_init(marginal_set *out, pool *owner, const reduced_graph *reduced,
                       const settle_result *result, settle_error *error) {
    *out = (marginal_set){.of_states = pool_array(owner, double, reduced->states)};
    if (result && result->wanted & WANT_FACTOR_MARGINALS) {
        size_t entries = 0;
        for (uint32_t factor = 0; factor < reduced->factors; factor++)
            entries += reduced_entries(reduced, factor);
        out->of_entries = pool_array(owner, double, entries);
    }
    return pool_ok(owner, error);
}

void marginal_set_add_factor(marginal_set *out, const reduced_graph *reduced, uint32_t factor,
                             size_t offset, const double *probabilities) {
    const size_t size = reduced_entries(reduced, factor);
    out->log_weight +=
        expectation(probabilities, graph_table(reduced->graph, reduced->original[factor]), size);
    if (out->of_entries)
        memcpy(out->of_entries + offset, probabilities, size * sizeof *probabilities);
}

/* Turns logs into probabilities in place, and returns the log of their sum. */
static double exponentiate(double *values, size_t count) {
    const double top = values[largest_of(values, count)];
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i] = exp(values[i] - top);
    for (size_t i = 0; i < count; i++)
        values[i] /= total;
    return top + log(total);
}

/* ln Z = sum over factors of ln Z_f, plus sum over variables of (1 - degree) ln Z_v, where the Z
 * are the normalisers of the beliefs. With beliefs normalised first, each Z_v counts once. */
static void bethe(host_bp *host, marginal_set *out) {
    const reduced_graph *reduced = host->reduced;
    host_believe_all(host);
    memcpy(out->of_states, host->beliefs, reduced->states * sizeof *host->beliefs);
    out->log_z = reduced->constant;
    for (uint32_t v = 0; v < reduced->variables; v++) {
        const double log_total =
            exponentiate(out->of_states + reduced->first_state[v], reduced->cardinality[v]);
        for (uint32_t state = reduced->first_state[v]; state < reduced->first_state[v + 1]; state++)
            host->beliefs[state] -= log_total;
        out->log_z += log_total;
    }
    size_t offset = 0;
    for (uint32_t factor = 0; factor < reduced->factors;
         offset += reduced_entries(reduced, factor++)) {
        host_load_cavities(host, factor);
        host_join(host, factor, UINT32_MAX);
        out->log_z += exponentiate(host->joint, reduced_entries(reduced, factor));
        marginal_set_add_factor(out, reduced, factor, offset, host->joint);
    }
}

bool readout_evaluate(readout *self, monitor *watch, double *score, settle_error *error) {
    pool scratch = {0};
    bool ok = true;
    if (self->host.max_product) {
        int32_t *labels = pool_array(&scratch, int32_t, self->reduced.variables);
        decoding found = {0};
        ok = pool_ok(&scratch, error) &&
             decode_assignment(&self->host, labels, watch, &found, error);
        self->refuted |= found.refuted;
        if (ok && found.score > self->best_score) {
            self->best_score = found.score;
            memcpy(self->best, labels, self->reduced.variables * sizeof *labels);
        }
        *score = self->best_score;
    } else {
        marginal_set found;
        ok = marginal_set_init(&found, &scratch, &self->reduced, NULL, error);
        if (ok)
            bethe(&self->host, &found);
        *score = found.log_z;
    }
    pool_free(&scratch);
    return ok;
}

static int32_t *add_labels(const readout *self, settle_result *result) {
    const grid_model *grid = &self->model->grid;
    if (self->model->kind == MODEL_GRID)
        return result_add(result, "labels", SETTLE_INT32, grid->rows, grid->cols);
    return result_add(result, "labels", SETTLE_INT32, self->reduced.variables);
}

/* Visits the graph's factors in order, those that the reduced graph folded away included. Adds the
 * mean log weight of the folded ones to `log_weight`, and lists every factor's marginal in `out`.
 */
static void unfold_factors(const reduced_graph *reduced, const marginal_set *found,
                           double *log_weight, float *out) {
    static const double certain = 1;
    const factor_graph *graph = reduced->graph;
    const double *kept = found->of_entries;
    for (uint32_t factor = 0, next = 0; factor < graph->factors; factor++) {
        const size_t size = graph_entries(graph, factor);
        const double *probabilities = &certain;
        if (next < reduced->factors && reduced->original[next] == factor) {
            next++;
            probabilities = kept;
            if (kept)
                kept += size;
        } else {
            for (uint32_t slot = graph->first_slot[factor]; slot < graph->first_slot[factor + 1];
                 slot++)
                if (graph->cardinality[graph->scope[slot]] > 1)
                    probabilities = found->of_states + graph->first_state[graph->scope[slot]];
            *log_weight += expectation(probabilities, graph_table(graph, factor), size);
        }
        for (size_t i = 0; out && probabilities && i < size; i++)
            *out++ = (float)probabilities[i];
    }
}

static float *add_factor_marginals(const factor_graph *graph, settle_result *result) {
    size_t entries = 0;
    for (uint32_t factor = 0; factor < graph->factors; factor++)
        entries += graph_entries(graph, factor);
    return result_add(result, "factor_marginals", SETTLE_FLOAT32, entries);
}

bool readout_marginals(const readout *self, const marginal_set *found, settle_result *result,
                       settle_error *error) {
    const reduced_graph *reduced = &self->reduced;
    const factor_graph *graph = reduced->graph;
    const grid_model *grid = &self->model->grid;
    int32_t *labels = add_labels(self, result);
    float *marginals =
        self->model->kind == MODEL_GRID
            ? result_add(result, "marginals", SETTLE_FLOAT32, grid->rows, grid->cols, grid->states)
            : result_add(result, "marginals", SETTLE_FLOAT32, reduced->variables, graph->widest);
    float *of_factors = found->of_entries ? add_factor_marginals(graph, result) : NULL;
    if (!pool_ok(&result->memory, error))
        return false;

    for (uint32_t v = 0; v < reduced->variables; v++) {
        const double *row = found->of_states + reduced->first_state[v];
        labels[v] = (int32_t)largest_of(row, reduced->cardinality[v]);
        for (uint32_t k = 0; k < reduced->cardinality[v]; k++)
            marginals[(size_t)v * graph->widest + k] = (float)row[k];
    }
    double log_weight = found->log_weight + graph->log_constant +
                        expectation(found->of_states, graph->unary, reduced->states);
    unfold_factors(reduced, found, &log_weight, of_factors);
    result_set(result, "log10_z", found->log_z / M_LN10);
    result_set(result, "mean_log_weight", log_weight);
    return true;
}

bool readout_assignment(const readout *self, settle_result *result, settle_error *error) {
    result_set(result, "log10_score", self->best_score / self->reduced.scale / M_LN10);
    if (isinf(self->best_score))
        return true;
    int32_t *labels = add_labels(self, result);
    if (labels)
        memcpy(labels, self->best, self->reduced.variables * sizeof *labels);
    return pool_ok(&result->memory, error);
}

/* One row for each variable of each factor with two or more, in the model's order. */
static void add_messages(readout *self, settle_result *result) {
    const reduced_graph *reduced = &self->reduced;
    double *weights = self->host.row;
    float *row =
        result_add(result, "messages", SETTLE_FLOAT32, reduced->edges, reduced->graph->widest);
    for (uint32_t edge = 0; row && edge < reduced->edges; edge++, row += reduced->graph->widest) {
        const uint32_t variable = reduced->variable_of[edge],
                       states = reduced->cardinality[variable];
        for (uint32_t k = 0; k < states; k++)
            weights[k] = isinf(reduced->unary[reduced->first_state[variable] + k])
                             ? -INFINITY
                             : self->host.messages[reduced->first_value[edge] + k] / reduced->scale;
        exponentiate(weights, states);
        for (uint32_t k = 0; k < states; k++)
            row[k] = (float)weights[k];
    }
}

static bool answer_map(readout *self, monitor *watch, settle_error *error) {
    if (isinf(self->best_score)) {
        if (!watch->halted)
            watch->result->status = self->refuted ? SETTLE_CONTRADICTION : SETTLE_NONE_FOUND;
    } else if (!self->exact && !polish_by_blocks(&self->reduced, self->best, watch, error)) {
        return false;
    } else {
        self->best_score = reduced_score(&self->reduced, self->best);
    }
    return readout_assignment(self, watch->result, error);
}

bool readout_answer(readout *self, monitor *watch, settle_error *error) {
    if (self->host.max_product)
        return answer_map(self, watch, error);
    pool scratch = {0};
    marginal_set found;
    bool ok = marginal_set_init(&found, &scratch, &self->reduced, NULL, error);
    if (ok)
        bethe(&self->host, &found);
    ok = ok && readout_marginals(self, &found, watch->result, error);
    pool_free(&scratch);
    return ok;
}

bool readout_extras(readout *self, settle_result *result, settle_error *error) {
    if (result->wanted & WANT_MESSAGES)
        add_messages(self, result);
    if (!(result->wanted & WANT_FACTOR_MARGINALS))
        return pool_ok(&result->memory, error);
    pool scratch = {0};
    marginal_set found;
    const bool ok = marginal_set_init(&found, &scratch, &self->reduced, result, error);
    if (ok) {
        double log_weight = 0;
        bethe(&self->host, &found);
        unfold_factors(&self->reduced, &found, &log_weight,
                       add_factor_marginals(self->reduced.graph, result));
    }
    pool_free(&scratch);
    return ok && pool_ok(&result->memory, error);
}
