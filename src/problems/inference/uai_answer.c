#include "problems/inference/uai_answer.h"

#include "solve/answer.h"
#include "solve/query.h"

#include <math.h>

static void add_figure(text *out, double value) {
    text_append(out, " ", 1);
    text_add_figure(out, value, 8);
}

static void write_marginals(const factor_graph *graph, const settle_array *marginals, text *out) {
    const float *row = marginals->data;
    text_add(out, "MAR\n%u", graph->variables);
    for (size_t v = 0; v < graph->variables; v++) {
        add_figure(out, graph->cardinality[v]);
        for (size_t k = 0; k < graph->cardinality[v]; k++)
            add_figure(out, row[k]);
        row += marginal_stride(marginals, graph->cardinality[v]);
    }
}

static void write_assignments(const char *heading, const int32_t *states, size_t count,
                              size_t variables, text *out) {
    text_add(out, "%s", heading);
    for (size_t row = 0; row < count; row++) {
        text_add(out, "\n%zu", variables);
        for (size_t v = 0; v < variables; v++)
            text_add(out, " %d", *states++);
    }
}

static void write_query_states(const settle_array *query, const int32_t *states, text *out) {
    text_add(out, "MMAP\n%zu", query->shape[0]);
    for (size_t i = 0; i < query->shape[0]; i++)
        text_add(out, " %u %d", ((const uint32_t *)query->data)[i], states[i]);
}

static void write_joint(const settle_array *query, const int32_t *shape, const settle_array *joint,
                        text *out) {
    text_add(out, "JOINT\n%zu", query->shape[0]);
    for (size_t i = 0; i < query->shape[0]; i++)
        text_add(out, " %u %d", ((const uint32_t *)query->data)[i], shape[i]);
    for (size_t i = 0; i < joint->shape[0]; i++)
        add_figure(out, ((const float *)joint->data)[i]);
}

void add_uai_answer(const factor_graph *graph, inference_task task, settle_result *result) {
    const settle_array *found = settle_result_array(result, task_array(task)),
                       *query = settle_result_array(result, ARRAY_QUERY);
    const double log10_z = result->log_z / M_LN10;
    if (task == TASK_PR ? !isfinite(log10_z) : !found)
        return;
    text *out = result_add_file(result, "answer.txt");
    switch (task) {
    case TASK_MAR:
        write_marginals(graph, found, out);
        break;
    case TASK_MAP:
        write_assignments("MAP", found->data, 1, graph->variables, out);
        break;
    case TASK_PR:
        text_add(out, "PR\n%.12g", log10_z);
        break;
    case TASK_MMAP:
        write_query_states(query, found->data, out);
        break;
    case TASK_SAMPLE:
        write_assignments("SAMPLE", found->data, found->shape[0], graph->variables, out);
        break;
    case TASK_JOINT:
        write_joint(query, result_data(result, ARRAY_JOINT_SHAPE), found, out);
        break;
    }
    text_add(out, "\n");
}
