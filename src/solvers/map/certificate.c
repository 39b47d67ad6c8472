#include "solvers/map/certificate.h"

#include "base/numbers.h"
#include "solve/parallel.h"

static double larger(double a, double b) {
    return a > b ? a : b;
}

/* Adds to each state of an edge's second site the most that the edge can score with it. */
static void add_message(const landscape *land, const float *moved, double weight, double *sum) {
    const uint32_t states = land->widest;
    const smoothness_kind kind = land->grid->smooth.kind;
    const double *cost = land->smooth, furthest = cost[states - 1];
    double out[MAX_GRID_STATES], top = -INFINITY;
    if (kind == SMOOTH_TABLE || states == 2) {
        for (uint32_t k = 0; k < states; k++, top = -INFINITY) {
            for (uint32_t x = 0; x < states; x++)
                top = larger(top, moved[x] - weight * cost[x * states + k]);
            sum[k] += top;
        }
        return;
    }
    for (uint32_t k = 0; k < states; k++)
        top = larger(top, out[k] = moved[k]);
    if (kind == SMOOTH_LINEAR) {
        const double slope = weight * land->grid->smooth.weight;
        for (uint32_t k = 1; k < states; k++)
            out[k] = larger(out[k], out[k - 1] - slope);
        for (uint32_t k = states; k-- > 1;)
            out[k - 1] = larger(out[k - 1], out[k] - slope);
    }
    for (uint32_t gap = 1; kind == SMOOTH_QUADRATIC && cost[gap] < furthest; gap++)
        for (uint32_t k = 0; k + gap < states; k++) {
            out[k] = larger(out[k], moved[k + gap] - weight * cost[gap]);
            out[k + gap] = larger(out[k + gap], moved[k] - weight * cost[gap]);
        }
    for (uint32_t k = 0; k < states; k++)
        sum[k] += larger(out[k], top - weight * furthest);
}

typedef struct {
    const landscape *land;
    const float *moved;
    double *of_lines;
} grid_task;

static void bound_line(void *context, size_t line, task_group *workers) {
    (void)workers;
    const grid_task *task = context;
    const grid_model *grid = task->land->grid;
    const uint32_t states = grid->states;
    double sum[MAX_GRID_STATES] = {0}, total = 0;
    for (size_t site = line * grid->cols; site < (line + 1) * grid->cols; site++) {
        grid_link links[MOST_NEIGHBOURS];
        for (uint32_t k = 0; k < states; k++)
            sum[k] = -site_cost(grid, site, k);
        for (uint32_t i = grid_links(grid, site, links); i-- > 0;) {
            const float *moved = task->moved + (size_t)links[i].edge * states;
            if (links[i].site < site)
                add_message(task->land, moved, grid->edges[links[i].edge], sum);
            for (uint32_t k = 0; links[i].site > site && k < states; k++)
                sum[k] -= moved[k];
        }
        total += sum[largest_of(sum, states)];
    }
    task->of_lines[line] = total;
}

bool grid_bound(const landscape *land, const float *moved, double *bound, settle_error *error) {
    const size_t lines = land->variables / land->grid->cols;
    pool scratch = {0};
    grid_task task = {land, moved, pool_array(&scratch, double, lines)};
    if (!pool_ok(&scratch, error))
        return false;
    parallel_run(lines, bound_line, &task, NULL);
    double total = -land->grid->base_cost;
    for (size_t line = 0; line < lines; line++)
        total += task.of_lines[line];
    *bound = land->beta * total;
    pool_free(&scratch);
    return true;
}

double graph_bound(host_bp *host, const double *moved, double *ceilings) {
    const reduced_graph *reduced = host->reduced;
    double bound = reduced->constant;
    for (uint32_t v = 0; v < reduced->variables; v++) {
        const uint32_t states = reduced->cardinality[v];
        double *left = ceilings + reduced->first_state[v];
        memcpy(left, reduced->unary + reduced->first_state[v], states * sizeof *left);
        for (uint32_t at = reduced->incident.start[v]; at < reduced->incident.start[v + 1]; at++)
            for (uint32_t k = 0; k < states; k++)
                left[k] -= isinf(left[k])
                               ? 0
                               : moved[reduced->first_value[reduced->incident.item[at]] + k];
        const double top = left[largest_of(left, states)];
        bound += top;
        for (uint32_t k = 0; k < states; k++)
            left[k] -= top;
    }
    for (uint32_t factor = 0; factor < reduced->factors; factor++) {
        const uint32_t first = reduced->first_edge[factor];
        factor_join(reduced, factor, moved + reduced->first_value[first], NO_EDGE, host->joint);
        const double top = host->joint[largest_of(host->joint, reduced_entries(reduced, factor))];
        bound += top;
        for (uint32_t edge = first; edge < reduced->first_edge[factor + 1]; edge++) {
            const uint32_t variable = reduced->variable_of[edge];
            factor_project(reduced, edge, host->joint, true, host->row);
            for (uint32_t k = 0; k < reduced->cardinality[variable]; k++)
                ceilings[reduced->first_state[variable] + k] += host->row[k] - top;
        }
    }
    for (uint32_t state = 0; state < reduced->states; state++)
        ceilings[state] += bound;
    return bound;
}
