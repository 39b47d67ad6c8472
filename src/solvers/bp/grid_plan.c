#include "solvers/bp/grid_plan.h"

#include "base/numbers.h"
#include "model/scale.h"

#include <math.h>

enum {
    LOG_RANGE = 76,      /* with room for a start's lean, exp(+-this) is a normal float */
    LOCAL_FLOATS = 8000, /* within the 32 KiB that every device has */
    WIDEST_WINDOW = 12,  /* past this reach, the envelope is cheaper than a vector's window */
};

/* Whether the largest product of ratios that a site can form is a float. */
static bool ratios_fit(const grid_model *grid, double beta) {
    const size_t cols = grid->cols;
    float worst = 0;
    for (size_t r = 0; r < grid->rows; r++)
        for (size_t c = 0, site = r * cols; c < cols; c++, site++) {
            const float edges[] = {
                c > 0 ? grid->right[site - r - 1] : 0, c + 1 < cols ? grid->right[site - r] : 0,
                r > 0 ? grid->down[site - cols] : 0, r + 1 < grid->rows ? grid->down[site] : 0};
            float sum = fabsf(grid->unary[site]), strongest = 0;
            for (size_t i = 0; i < COUNT_OF(edges); i++) {
                sum += fabsf(edges[i]);
                strongest = fabsf(edges[i]) > strongest ? fabsf(edges[i]) : strongest;
            }
            worst = sum + strongest > worst ? sum + strongest : worst;
        }
    return 2 * fabs(beta) * worst < LOG_RANGE;
}

typedef struct {
    double low, high;
} range;

static range widen(range so_far, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        so_far.low = values[i] < so_far.low ? values[i] : so_far.low;
        so_far.high = values[i] > so_far.high ? values[i] : so_far.high;
    }
    return so_far;
}

static range edge_range(const grid_model *grid) {
    const range all = widen(widen((range){INFINITY, -INFINITY}, grid->right, grid_rights(grid)),
                            grid->down, grid_downs(grid));
    return all.low <= all.high ? all : (range){1, 1};
}

/* Before any weight. */
static range cost_range(const grid_model *grid) {
    const smoothness *smooth = &grid->smooth;
    const double widest = grid->states - 1;
    if (smooth->kind == SMOOTH_TABLE)
        return widen((range){INFINITY, -INFINITY}, smooth->table,
                     (size_t)grid->states * grid->states);
    if (smooth->kind == SMOOTH_POTTS)
        return (range){0, 1};
    return (range){
        0, fmin(smooth->kind == SMOOTH_LINEAR ? widest : widest * widest, smooth->truncate)};
}

bool grid_suits(const settle_model *model, const bp_settings *settings) {
    const schedule_form form = settings->schedule->form;
    const grid_model *grid = &model->grid;
    if (model->kind != MODEL_GRID || form == FORM_RINGS || form == FORM_SERIAL || settings->general)
        return false;
    if (grid->ising)
        return settings->task != TASK_MAP && ratios_fit(grid, model->beta);
    const range edges = edge_range(grid), costs = cost_range(grid);
    const double weight = model->beta * grid->smooth.weight;
    if (edges.low < 0 || weight < 0 || isinf(costs.high))
        return false;
    /* Each of a sum's K terms may hold the smallest float in place of a smaller number. */
    return settings->task == TASK_MAP ||
           weight * edges.high * (costs.high - costs.low) < LOG_RANGE - log(grid->states);
}

static void choose_method(grid_plan *plan, const grid_model *grid, bool map) {
    const smoothness_kind kind = grid->smooth.kind;
    const double truncate = cost_range(grid).high,
                 gap = kind == SMOOTH_QUADRATIC ? sqrt(truncate) : truncate;
    const range edges = edge_range(grid);
    plan->equal_edges = edges.low == edges.high;
    plan->layout.truncate = (float)truncate;
    plan->layout.reach = kind == SMOOTH_TABLE ? 0 : (uint32_t)fmax(ceil(gap) - 1, 0);
    plan->method = kind == SMOOTH_TABLE ? BY_TABLE : BY_WINDOW;
    if (map && kind == SMOOTH_POTTS)
        plan->method = BY_STEP;
    if (map && kind == SMOOTH_LINEAR)
        plan->method = BY_SLOPE;
    if (map && kind == SMOOTH_QUADRATIC && plan->layout.reach > WIDEST_WINDOW)
        plan->method = BY_ENVELOPE;

    plan->scratch_rows = plan->form.group == 1 || plan->method == BY_ENVELOPE ? 3
                         : plan->method >= BY_WINDOW                          ? 2
                                                                              : 1;
    while (plan->form.group * plan->scratch_rows * grid->states > LOCAL_FLOATS)
        plan->form.group /= 2;
}

grid_plan grid_plan_for(const settle_model *model, const bp_settings *settings,
                        const settle_device *device) {
    const grid_model *grid = &model->grid;
    const uint32_t pitch = (uint32_t)round_up(divide_up(grid->cols, 2), BP_STRIP) + BP_STRIP;
    grid_plan plan = {.layout = {grid->rows, grid->cols, pitch, 1, (float)model->beta, 0, 0},
                      .form = device_shape(device, grid->ising ? FAMILY_GRID : FAMILY_STATES),
                      .sites = ((size_t)grid->rows + 2) * 2 * pitch + BP_STRIP,
                      .values = grid->ising ? 1 : grid->states};
    if (!grid->ising)
        choose_method(&plan, grid, settings->task == TASK_MAP);
    if (plan.form.group > 1)
        plan.layout.parts = (uint32_t)size_min(divide_up(pitch - BP_STRIP, plan.form.group),
                                               size_max(plan.form.groups / grid->rows, 1));
    return plan;
}

void grid_edge_weights(const grid_model *grid, float *out) {
    for (size_t i = 0; i < grid_rights(grid); i++)
        *out++ = grid->smooth.weight * grid->right[i];
    for (size_t i = 0; i < grid_downs(grid); i++)
        *out++ = grid->smooth.weight * grid->down[i];
}

double grid_cost_table(const settle_model *model, float *out) {
    const grid_model *grid = &model->grid;
    const size_t size = (size_t)grid->states * grid->states;
    const double least = cost_range(grid).low,
                 weight = model->beta * grid->smooth.weight * edge_range(grid).high;
    for (size_t i = 0; i < size; i++) {
        out[i] = (float)(grid->smooth.table[i] - least);
        out[size + i] = (float)exp(-weight * out[i]);
    }
    return least;
}

double grid_least_cost(const grid_model *grid) {
    double total = grid->base_cost;
    for (size_t site = 0; !grid->ising && site < grid_sites(grid); site++)
        total +=
            widen((range){INFINITY, -INFINITY}, grid->unary + site * grid->states, grid->states)
                .low;
    return total;
}

/* Of the smoothness, before any edge's weight. */
static double smoothness_gap(const grid_model *grid) {
    double bests[2 * MAX_GRID_STATES], row[MAX_GRID_STATES];
    for (uint32_t a = 0; a < grid->states; a++) { /* the best two of all are among those of rows */
        for (uint32_t b = 0; b < grid->states; b++)
            row[b] = -smoothness_cost(grid, a, b);
        bests[a] = row[largest_of(row, grid->states)];
        bests[grid->states + a] = bests[a] - top_gap(row, grid->states);
    }
    return top_gap(bests, 2 * (size_t)grid->states);
}

double grid_scale(const settle_model *model) {
    const grid_model *grid = &model->grid;
    const double gap = model->beta * smoothness_gap(grid);
    gap_census unaries = {0}, edges = {0};
    double logs[MAX_GRID_STATES];
    for (size_t site = 0; site < grid_sites(grid); site++) {
        for (size_t k = 0; k < grid->states; k++)
            logs[k] = -grid->unary[site * grid->states + k];
        census_add(&unaries, model->beta * top_gap(logs, grid->states));
    }
    for (size_t i = 0; i < grid_rights(grid); i++)
        census_add(&edges, gap * grid->right[i]);
    for (size_t i = 0; i < grid_downs(grid); i++)
        census_add(&edges, gap * grid->down[i]);
    return scale_for(unaries, edges);
}

void grid_coarsen(const grid_model *fine, grid_model *coarse) {
    /* Finite, so that a block with no common state still has a best one; and within a float after
     * any number of levels. */
    const float prohibitive = 1e21F;
    const size_t states = fine->states;
    coarse->smooth = fine->smooth;
    memset(coarse->unary, 0, grid_unaries(coarse) * sizeof(float));
    for (size_t r = 0; r < fine->rows; r++)
        for (size_t c = 0; c < fine->cols; c++) {
            const size_t site = r * fine->cols + c, block = r / 2 * coarse->cols + c / 2;
            const float *from = fine->unary + site * states;
            const float least = (float)widen((range){INFINITY, -INFINITY}, from, states).low;
            float *to = coarse->unary + block * states;
            for (size_t k = 0; k < states; k++)
                to[k] += from[k] - least < prohibitive ? from[k] - least : prohibitive;
            /* A block's edge is the mean of the one or two that it stands for. */
            if (c % 2 && c + 1 < fine->cols) {
                float *edge = &coarse->right[block - r / 2];
                *edge = r % 2 ? (*edge + fine->right[site - r]) / 2 : fine->right[site - r];
            }
            if (r % 2 && r + 1 < fine->rows)
                coarse->down[block] =
                    c % 2 ? (coarse->down[block] + fine->down[site]) / 2 : fine->down[site];
        }
}
