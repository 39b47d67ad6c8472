/* A factor graph from a .uai or .fg file, with its evidence, and its answer in the UAI format. */
#include "io/fg.h"
#include "io/uai.h"
#include "problems/problem.h"
#include "problems/uai_answer.h"
#include "solve/query.h"

#include <math.h>

static const key keys[] = {
    {"file", KEY_PATH, .help = "a .uai, .LG or .fg model", .required = true},
    {"evidence", KEY_PATH, .help = "a UAI evidence file, of one sample or several"},
    {"likelihoods", KEY_PATH,
     .help = "soft evidence: a count, then `variable cardinality likelihood ...`"},
    {"query", KEY_PATH,
     .help = "a UAI query file, for the tasks mmap and joint: a count, then the variables"},
    {"truth", KEY_PATH, .help = "a .MAR file, against which the error is measured"},
    {0},
};

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    (void)scratch;
    const settle_options *options = model->options;
    for (const key *each = keys; each->name; each++)
        if (option_get(options, each->name)->type == KEY_ARRAY)
            return fail_input(error, "problem.%s must be a file", each->name);
    const char *path = option_text(options, "file"),
               *observations = option_text(options, "evidence");
    const char *likelihoods = option_text(options, "likelihoods"),
               *query = option_text(options, "query"), *truth = option_text(options, "truth");
    factor_graph *graph = &model->graph;
    if (!(ends_with_any_case(path, ".fg") ? fg_read : uai_read)(path, graph, &model->memory,
                                                                &model->warnings, error) ||
        (likelihoods && !likelihoods_read(likelihoods, graph, error)) ||
        (query &&
         !query_file_read(query, graph, &model->query, &model->query_count, &model->memory, error)))
        return false;
    if (observations) {
        if (!evidence_read(observations, graph, &model->seen, &model->memory, &model->warnings,
                           error))
            return false;
        evidence_observe(&model->seen, 0, graph);
    }
    if (!truth)
        return true;
    if (model->seen.samples > 1)
        return fail_input(error, "problem.truth goes with one sample of evidence, and %s has %zu",
                          observations, model->seen.samples);
    double *marginals =
        problem_details(model, graph->first_state[graph->variables] * sizeof *marginals, error);
    return marginals && marginals_read(truth, graph, marginals, error);
}

/* Total-variation distances, over all variables. */
static void add_error(const factor_graph *graph, const double *truth, const float *marginals,
                      settle_result *result) {
    double sum = 0, worst = 0;
    for (size_t v = 0; v < graph->variables; v++) {
        double distance = 0;
        for (size_t k = 0; k < graph->cardinality[v]; k++)
            distance += fabs(marginals[v * graph->widest + k] - *truth++) / 2;
        sum += distance;
        worst = fmax(worst, distance);
    }
    result_set(result, "error", sum / graph->variables);
    result_set(result, "max_error", worst);
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    const float *marginals = result_data(result, "marginals");
    const inference_task task = option_task(solver);
    if (model->details && marginals)
        add_error(&model->graph, model->details, marginals, result);
    if (model->query && !task_has_query(task))
        result_warn(result, "the task \"%s\" has no use for a query, which is for mmap and joint",
                    option_text(solver, "task"));
    if (task == TASK_PR && !isfinite(settle_result_number(result, "log10_z")) &&
        result->status == SETTLE_CONVERGED)
        result_warn(result, "this solver has no finite estimate of log Z for this model");
    add_uai_answer(&model->graph, task, result);
    return pool_ok(&result->memory, error);
}

const problem_kind model_problem = {"model",
                                    "any factor graph, from a file",
                                    (const key *const[]){keys, beta_keys, NULL},
                                    .model = MODEL_GRAPH,
                                    .load = load,
                                    .finish = finish};
