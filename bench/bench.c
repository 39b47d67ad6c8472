/* Times the hot kernels and whole solves, each beside the streaming bandwidth measured just
 * before it.
 *
 *     settle-bench [--json] [WORD ...]      only the rows whose names hold one of the words
 *
 * SETTLE_DEVICE picks the device. bench/run adds the peers. */
#include "base/numbers.h"
#include "io/text/json.h"
#include "tuning/timing.h"

#include <math.h>
#include <stdio.h>

enum { SOLVES = 3 };

typedef enum { ITERATION, SOLVE, TAIL } extent;

typedef struct {
    const char *name;
    extent what;
    recipe model;
    const char *solver;
    double bytes;     /* that an iteration must move; 0 if that is not the bound */
    const char *kind; /* of solver, for a whole solve; NULL for the usual one */
} row;

#define ISING(side, coupling)                                                                      \
    { SYNTHETIC_ISING, side, side, .strength = (coupling), .seed = 1 }
#define COSTS(rows, cols, states)                                                                  \
    {                                                                                              \
        SYNTHETIC_COSTS, rows, cols, states, 4,                                                    \
            .settings = "smoothness.kind=linear,smoothness.truncate=2"                             \
    }
#define PAIRS(variables, states)                                                                   \
    { SYNTHETIC_GRAPH, variables, 3 * (size_t)(variables), states, .strength = 1 }
#define PLANTED(features, degree, flips)                                                           \
    { SYNTHETIC_GROUPS, features, degree, 5, .strength = (flips) }
#define PHOTO(side)                                                                                \
    { SYNTHETIC_IMAGE, side, side, 4, .strength = 0.3 }
#define FLOOD "schedule=flood,tolerance=0"
#define MIN_SUM FLOOD ",task=map,levels=1"

static const row rows[] = {
    {"ising flood 1500", ITERATION, ISING(1500, 3), "schedule=flood", .bytes = 44 * 2.25e6},
    {"ising partition 1500", ITERATION, ISING(1500, 3),
     "schedule=partition,drop.after=0,drop.rate=1,drop.floor=0.2,tolerance=0", .bytes = 0},
    {"ising sweep 1500", ITERATION, ISING(1500, 3), "schedule=sweep,tolerance=0", .bytes = 0},
    {"ising auto 1500", SOLVE, ISING(1500, 3), "", .bytes = 0},
    {"ising tail 1500", TAIL, ISING(1500, 3), "", .bytes = 0},
    {"min-sum K=16", ITERATION, COSTS(384, 512, 16), MIN_SUM, .bytes = 36.0 * 16 * 384 * 512},
    {"min-sum K=64", ITERATION, COSTS(384, 512, 64), MIN_SUM, .bytes = 36.0 * 64 * 384 * 512},
    {"min-sum K=256", ITERATION, COSTS(384, 512, 256), MIN_SUM, .bytes = 36.0 * 256 * 384 * 512},
    {"graph K=2", ITERATION, PAIRS(100000, 2), FLOOD, .bytes = 0},
    {"graph K=16", ITERATION, PAIRS(10000, 16), FLOOD, .bytes = 0},
    {"sclm step 4096", ITERATION, PLANTED(4096, 0, 0.4), "method=sclm,tolerance=0",
     .bytes = 2.0 * 4096 * 4096},
    {"ldpc frame 576",
     ITERATION,
     {SYNTHETIC_CODE, 576, .settings = "ebn0_db=2,frames=1e9"},
     "schedule=flood",
     .bytes = 0},
    {"anneal photo 512", SOLVE, PHOTO(512), "", .bytes = 0},
    {"anneal sparse 1M", SOLVE, PLANTED(1000000, 20, 0.1), "", .bytes = 0},
    {"min-sum solve, K=16", SOLVE, COSTS(384, 512, 16), "task=map,max_iterations=40", .bytes = 0},
    {"volume solve, K=4",
     SOLVE,
     {SYNTHETIC_COSTS, 96, 96, 4, 4, .depth = 96},
     "max_iterations=20",
     .bytes = 0},
    {"dual, K=16", SOLVE, COSTS(384, 512, 16), "max_iterations=20", .kind = "dual"},
    {"exact 22 x 22", SOLVE, ISING(22, 3), "", .kind = "exact"},
    {"regions 200 x 200", SOLVE, ISING(200, 3), "effort=0.2", .kind = "regions"},
    {"gibbs 128 x 128", SOLVE, ISING(128, 3), "effort=0.2", .kind = "gibbs"},
    {"cases 100,000", SOLVE, {SYNTHETIC_GRAPH, 30, 36, 3, 1, .cases = 100000}, "", .kind = "exact"},
    {"5G 2,000 frames",
     SOLVE,
     {SYNTHETIC_NR, .settings = "k=6144,n=12288,ebn0_db=1.5,frames=2000,frame_errors=2000"},
     "precision=int8,max_iterations=10",
     .bytes = 0},
    {"polar 2,000 frames",
     SOLVE,
     {SYNTHETIC_POLAR, .settings = "k=512,n=1024,ebn0_db=2,frames=2000,frame_errors=2000"},
     "",
     .bytes = 0},
    {"syndromes 20,000",
     SOLVE,
     {SYNTHETIC_FAULTS, 1200, .settings = "priors=0.02,shots=20000"},
     "",
     .bytes = 0},
    {"walkers 2,000", SOLVE, PLANTED(2000, 20, 0.4), "effort=0.1", .bytes = 0},
    {"photograph 480 x 320",
     SOLVE,
     {SYNTHETIC_PHOTO, 320, 480, 4, .strength = 0.1},
     "",
     .bytes = 0},
    {"scale ising x1", ITERATION, ISING(1600, 3), FLOOD, .bytes = 44 * 2.56e6},
    {"scale ising x10", ITERATION, ISING(5060, 3), FLOOD, .bytes = 44 * 25.6e6},
    {"scale states x1", ITERATION, COSTS(1024, 1024, 16), MIN_SUM,
     .bytes = 36.0 * 16 * 1024 * 1024},
    {"scale states x10", ITERATION, COSTS(3238, 3238, 16), MIN_SUM,
     .bytes = 36.0 * 16 * 3238 * 3238},
    {"scale graph x1", ITERATION, PAIRS(500000, 2), FLOOD, .bytes = 0},
    {"scale graph x10", ITERATION, PAIRS(5000000, 2), FLOOD, .bytes = 0},
    {"scale dense x1", ITERATION, PLANTED(4096, 0, 0.4), "steps=50000", .bytes = 2.0 * 4096 * 4096},
    {"scale dense x10", ITERATION, PLANTED(12953, 0, 0.4), "steps=50000",
     .bytes = 2.0 * 12953 * 12953},
    {"scale sparse x1", ITERATION, PLANTED(400000, 20, 0.1), "steps=50000", .bytes = 0},
    {"scale sparse x10", ITERATION, PLANTED(4000000, 20, 0.1), "steps=50000", .bytes = 0},
    {"scale photo x1", ITERATION, PHOTO(1024), "steps=50000", .bytes = 0},
    {"scale photo x10", ITERATION, PHOTO(3238), "steps=50000", .bytes = 0},
};

/* The mean iteration of those with under 0.01% of the messages unconverged. */
static double tail_seconds(const settle_result *result, const settle_model *model) {
    const settle_table *trace = result->tables[0];
    double seconds = 0, count = 0;
    for (size_t i = 1; i + 1 < trace->rows; i++) {
        const double *now = trace->cells + i * trace->width, *before = now - trace->width;
        if (now[2] >= 4e-4 * (double)settle_model_size(model))
            continue;
        seconds += now[1] - before[1];
        count += now[0] - before[0];
    }
    return seconds / count;
}

static bool time_solves(settle_device *device, const row *self, const settle_model *model,
                        timing *out, settle_error *error) {
    double samples[SOLVES];
    for (size_t i = 0; i < SOLVES; i++) {
        settle_solver *solver = solver_with(device, model, self->kind, self->solver, error);
        const settle_result *result = solver ? settle_solve(solver, error) : NULL;
        const bool ok = result && (result->status == SETTLE_CONVERGED ||
                                   strstr(self->solver, "max_iterations") ||
                                   fail_input(error, "it did not converge"));
        if (ok)
            samples[i] = self->what == TAIL ? tail_seconds(result, model)
                                            : settle_result_number(result, "seconds.solve");
        settle_solver_free(solver);
        if (!ok)
            return false;
    }
    *out = timing_of(samples, SOLVES);
    return true;
}

static bool measure_row(settle_device *device, const row *self, bool json, settle_error *error) {
    timing took;
    double bandwidth = 0;
    settle_model *model = synthetic_model(self->model, error);
    settle_solver *planned = solver_with(device, model, self->kind, self->solver, error);
    const workspace *work = planned ? solver_workspace(planned) : NULL;
    const size_t memory = work ? workspace_planned_bytes(work) : 0; /* some plan as they go */
    bool ok = planned != NULL;
    settle_solver_free(planned);
    ok = ok && streaming_bandwidth(device, &bandwidth, error) &&
         (self->what == ITERATION ? time_iterations(device, model, self->solver, 1, &took, error)
                                  : time_solves(device, self, model, &took, error));
    settle_model_free(model);
    if (!ok)
        return false;
    printf(json ? "{\"name\": \"%s\", \"ms\": %.5g, \"low\": %.5g, \"high\": %.5g, "
                  "\"stream_gb_s\": %.4g, \"device_mb\": %.0f, \"moved_mb\": %.0f, "
                  "\"stream_percent\": %.0f}\n"
                : "%-22s %10.4g %10.4g %10.4g %12.3g %9.0f %8.0f %9.0f\n",
           self->name, 1e3 * took.median, 1e3 * took.low, 1e3 * took.high, 1e-9 * bandwidth,
           1e-6 * (double)memory, 1e-6 * self->bytes, 100 * self->bytes / took.median / bandwidth);
    fflush(stdout);
    return true;
}

int main(int count, char **words) {
    settle_error error;
    const bool json = count > 1 && same(words[1], "--json");
    settle_device *device = settle_device_open(NULL, &error);
    if (!device) {
        fprintf(stderr, "settle-bench: %s\n", error.message);
        return (int)error.code;
    }
    fprintf(stderr, "on %s\n", settle_device_describe(device)->name);
    if (!json)
        printf("%-22s %10s %10s %10s %12s %9s %8s %9s\n", "work", "median ms", "low", "high",
               "stream GB/s", "device MB", "moved MB", "% stream");
    int failures = 0;
    for (const row *each = rows; each < rows + COUNT_OF(rows); each++) {
        bool wanted = count == 1 + json && !starts_with(each->name, "scale");
        for (int i = 1 + json; i < count; i++)
            wanted |= strstr(each->name, words[i]) &&
                      starts_with(each->name, "scale") == starts_with(words[i], "scale");
        if (!wanted || measure_row(device, each, json, &error))
            continue;
        fprintf(stderr, "%s: %s\n", each->name, error.message);
        failures++;
    }
    settle_device_close(device);
    return failures > 0;
}
