#include "solvers/bp/grid_plan.h"

#include "base/numbers.h"
#include "views/scale.h"

#include <math.h>

enum {
    LOG_RANGE = 76,          /* with room for a start's lean, exp(+-this) is a normal float */
    LOCAL_TALLIES = 768,     /* bytes of local memory that are not for scratch */
    WIDEST_WINDOW = 12,      /* past this reach, the envelope is cheaper than a vector's window */
    CACHED_FLOATS = 3 << 20, /* of a flood's messages; with the old and the model, 32 MiB */
};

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
    range own = {INFINITY, -INFINITY};
    for (edge_run run = {0}; grid_next_own_run(grid, &run);)
        own = widen(own, grid->edges + run.edge, run.count);
    double ends[] = {-own.low, own.high};
    ranks_combine(grid->part.ranks, ends, 0, 2);
    return -ends[0] <= ends[1] ? (range){-ends[0], ends[1]} : (range){1, 1};
}

static double magnitude(range values) {
    return fmax(-values.low, values.high);
}

/* Whether the largest product of ratios that a site can form is a float. The edge into a slab's
 * first layer is another rank's, so it counts as the strongest of all. */
static bool ratios_fit(const grid_model *grid, double beta) {
    const double most = LOG_RANGE / (2 * fabs(beta)), top = magnitude(edge_range(grid)),
                 of_edges = (2 * grid->directions + 1) * top;
    const size_t on_border = grid->part.first > 0 ? grid_layer_sites(grid) : 0;
    for (size_t site = 0, sites = grid_own_sites(grid); site < sites; site++) {
        if (fabsf(grid->unary[site]) + of_edges < most)
            continue;
        double strongest = site < on_border ? top : 0, sum = fabsf(grid->unary[site]) + strongest;
        grid_link links[MOST_NEIGHBOURS];
        for (uint32_t i = grid_links(grid, site, links); i-- > 0;) {
            sum += fabsf(grid->edges[links[i].edge]);
            strongest = fmax(strongest, fabsf(grid->edges[links[i].edge]));
        }
        if (!(sum + strongest < most))
            return false;
    }
    return true;
}

static bool swaps(const grid_model *grid, inference_task task) {
    return task == TASK_MAP && grid->states == 2 && grid->smooth.kind != SMOOTH_TABLE;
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
    if (ranks_any(grid->part.ranks,
                  (grid->depth + 2.0) * grid->rows * (grid->cols + 4.0 * BP_STRIP) > UINT32_MAX))
        return false; /* with their margins, so thin a volume's sites could not be numbered */
    if (swaps(grid, settings->task))
        return true;
    if (grid->ising)
        return ranks_every(grid->part.ranks, ratios_fit(grid, model->beta));
    const range edges = edge_range(grid), costs = cost_range(grid);
    const double weight = model->beta * grid->smooth.weight;
    if (edges.low < 0 || weight < 0 || isinf(costs.high))
        return false;
    /* Each of a sum's K terms may hold the smallest float in place of a smaller number. */
    return settings->task == TASK_MAP ||
           weight * edges.high * (costs.high - costs.low) < LOG_RANGE - log(grid->states);
}

static void fit_scratch(grid_plan *plan) {
    while (plan->form.group > 1 &&
           plan->form.group * plan->scratch_rows * plan->values > plan->local_floats)
        plan->form.group /= 2;
}

static void choose_method(grid_plan *plan, const grid_model *grid, inference_task task) {
    const bool map = task == TASK_MAP;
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
    if (swaps(grid, task))
        plan->method = BY_SWAP;

    plan->scratch_rows = plan->form.group == 1 || plan->method == BY_ENVELOPE ? 3
                         : plan->method >= BY_WINDOW                          ? 2
                                                                              : 1;
    fit_scratch(plan);
}

void grid_plan_add_row(grid_plan *plan) {
    plan->scratch_rows++;
    fit_scratch(plan);
}

grid_plan grid_plan_for(const settle_model *model, const bp_settings *settings,
                        const settle_device *device) {
    const grid_model *grid = &model->grid;
    const uint32_t pitch = (uint32_t)round_up(divide_up(grid->cols, 2), BP_STRIP) + BP_STRIP;
    const grid_model whole = grid_outline(grid);
    const size_t layer = grid_layer_lines(grid), lines = grid->part.count * layer;
    const bool ratios = grid->ising && settings->task != TASK_MAP;
    grid_plan plan = {
        .layout = {whole.depth, whole.rows, whole.cols, pitch, 1, (float)model->beta,
                   .first_line = (uint32_t)(grid->part.first * layer),
                   .held_layers = (uint32_t)(grid_sites(grid) / grid_layer_sites(grid)),
                   .lines = {.count = (uint32_t)lines}},
        .form = device_shape(device, ratios ? FAMILY_GRID : FAMILY_STATES),
        .local_floats = device_local_bytes(device, LOCAL_TALLIES) / sizeof(float),
        .layer_sites = layer * 2 * pitch,
        .sites = (lines + 2 * layer) * 2 * pitch + BP_STRIP,
        .ratios = ratios,
        .values = ratios ? 1 : grid->states};
    plan.past_cache = settings->schedule->form == FORM_FLOOD &&
                      plan.sites * plan.values * 2 * grid->directions > CACHED_FLOATS;
    if (!ratios)
        choose_method(&plan, grid, settings->task);
    if (plan.form.group > 1)
        plan.layout.parts = (uint32_t)size_min(divide_up(pitch - BP_STRIP, plan.form.group),
                                               size_max(plan.form.groups / lines, 1));
    return plan;
}

void grid_defines(const grid_plan *plan, const grid_model *grid, define out[static GRID_DEFINES]) {
    const define all[GRID_DEFINES] = {
        {"SIDES", 2 * grid->directions},
        {"STATES", grid->states},
        {"ISING", grid->ising},
        {"METHOD", plan->method},
        {"SCRATCH_ROWS", plan->scratch_rows},
        {"PAST_CACHE", plan->past_cache},
        {"POTTS", grid->smooth.kind == SMOOTH_POTTS},
        {"QUADRATIC", grid->smooth.kind == SMOOTH_QUADRATIC},
        {"EQUAL_EDGES", plan->equal_edges && plan->method == BY_TABLE}};
    memcpy(out, all, sizeof all);
}

/* 2 K^2 floats: the costs less their least, which is returned, and then exp(-beta weight cost). */
static double fill_table(const settle_model *model, float *out) {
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

bool grid_upload_edges(const settle_model *model, workspace *work, buffer edges, buffer table,
                       double *left_out, settle_error *error) {
    const grid_model *grid = &model->grid;
    const size_t count = grid_edges(grid);
    pool scratch = {0};
    float *weights = pool_array(&scratch, float, count),
          *costs = pool_alloc(&scratch, table.bytes, 1);
    const bool ok = pool_ok(&scratch, error);
    const double least = ok && grid->smooth.table ? fill_table(model, costs) : 0;
    double total = 0;
    for (edge_run run = {0}; ok && grid_next_own_run(grid, &run);)
        for (size_t i = run.edge; i < run.edge + run.count; i++)
            total += weights[i] = grid->smooth.weight * grid->edges[i];
    *left_out = ok ? least * ranks_sum(grid->part.ranks, total) : 0;
    if (ok)
        buffer_write(work, edges, weights, count * sizeof *weights);
    if (ok && grid->smooth.table)
        buffer_write(work, table, costs, table.bytes);
    pool_free(&scratch);
    return ok;
}

double grid_least_cost(const grid_model *grid) {
    double total = grid->base_cost;
    for (size_t site = 0; !grid->ising && site < grid_own_sites(grid); site++)
        total +=
            widen((range){INFINITY, -INFINITY}, grid->unary + site * grid->states, grid->states)
                .low;
    return ranks_sum(grid->part.ranks, total);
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

static gap_total of_all_ranks(gap_total own, ranks *all) {
    double sums[] = {own.exponents, (double)own.count};
    ranks_combine(all, sums, 2, 0);
    return (gap_total){sums[0], (size_t)sums[1]};
}

double grid_scale(const settle_model *model) {
    const grid_model *grid = &model->grid;
    const double gap = model->beta * smoothness_gap(grid);
    gap_total unaries = {0}, edges = {0};
    double logs[MAX_GRID_STATES];
    for (size_t site = 0; site < grid_own_sites(grid); site++) {
        for (uint32_t k = 0; k < grid->states; k++)
            logs[k] = -site_cost(grid, site, k);
        gap_total_add(&unaries, model->beta * top_gap(logs, grid->states));
    }
    for (edge_run run = {0}; grid_next_own_run(grid, &run);)
        for (size_t i = run.edge; i < run.edge + run.count; i++)
            gap_total_add(&edges, gap * fabsf(grid->edges[i]));
    return scale_for(of_all_ranks(unaries, grid->part.ranks),
                     of_all_ranks(edges, grid->part.ranks));
}

static size_t block_of(const grid_model *fine, const grid_model *coarse, size_t site) {
    const size_t line = site / fine->cols;
    return (line / fine->rows / 2 * coarse->rows + line % fine->rows / 2) * coarse->cols +
           site % fine->cols / 2;
}

static void coarsen_costs(const grid_model *fine, grid_model *coarse) {
    /* Finite, so that a block with no common state still has a best one; and within a float after
     * any number of levels. */
    const float prohibitive = 1e21F;
    const size_t states = fine->states;
    memset(coarse->unary, 0, grid_unaries(coarse) * sizeof(float));
    for (size_t start = 0; start < grid_sites(fine); start += fine->cols)
        for (size_t col = 0, block = block_of(fine, coarse, start); col < fine->cols; col++) {
            const float *from = fine->unary + (start + col) * states;
            const float least = (float)widen((range){INFINITY, -INFINITY}, from, states).low;
            float *to = coarse->unary + (block + col / 2) * states;
            for (size_t k = 0; k < states; k++)
                to[k] += from[k] - least < prohibitive ? from[k] - least : prohibitive;
        }
}

/* An edge between blocks is the mean of those of its direction that cross between them. These lie
 * at odd places along each axis that the direction moves on. */
static void coarsen_edges(const grid_model *fine, grid_model *coarse, uint8_t *counts) {
    for (edge_run run = {0}; grid_next_run(fine, &run);) {
        const grid_direction *way = &fine->along[run.direction],
                             *wide = &coarse->along[run.direction];
        const size_t line = (run.edge - way->first) / way->cols, slice = line / way->rows,
                     row = line % way->rows,
                     first = wide->first + (slice / 2 * wide->rows + row / 2) * wide->cols,
                     across = way->col != 0;
        if ((way->slice && slice % 2 == 0) || (way->row && row % 2 == 0))
            continue;
        for (size_t col = across; col < run.count; col += 1 + across) {
            const size_t edge = first + col / 2;
            float *mean = &coarse->edges[edge];
            const float before = counts[edge]++;
            *mean = (before * *mean + fine->edges[run.edge + col]) / (before + 1);
        }
    }
}

bool grid_coarsen(const grid_model *fine, grid_model *coarse, settle_error *error) {
    pool scratch = {0};
    uint8_t *counts = pool_array(&scratch, uint8_t, grid_edges(coarse));
    const bool ok = pool_ok(&scratch, error);
    coarse->smooth = fine->smooth;
    if (ok) {
        coarsen_costs(fine, coarse);
        coarsen_edges(fine, coarse, counts);
    }
    pool_free(&scratch);
    return ok;
}
