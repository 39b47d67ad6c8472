#include "solvers/map/polish.h"

#include "base/limits.h"
#include "base/numbers.h"
#include "base/random.h"
#include "model/factor.h"
#include "model/reduction.h"
#include "solvers/exact/answers.h"
#include "solvers/exact/contractor.h"

#include <math.h>

enum {
    FIRST_BLOCK = 32,     /* variables; the size then follows what exact inference can take */
    FRUITLESS_COVERS = 8, /* stop when the model has been covered this often in vain */
};

/* In the units of tree.h: a few milliseconds, and a fraction of a second. */
static const double BLOCK_COST = 0x1p25, TOTAL_COST = 0x1p33;

typedef struct {
    const reduced_graph *reduced;
    int32_t *labels;
    uint32_t *members, *place; /* place is by variable: its index in members, plus 1 */
    uint32_t count;
    double spent;
} block;

/* Grows breadth first from a random variable, passing over some neighbours for variety. */
static void choose_members(block *self, uint32_t size, uint32_t key) {
    const reduced_graph *reduced = self->reduced;
    for (uint32_t i = 0; i < self->count; i++)
        self->place[self->members[i]] = 0;
    self->members[0] = random_below(key, UINT32_MAX, reduced->variables);
    self->place[self->members[0]] = self->count = 1;
    for (uint32_t next = 0; next < self->count; next++) {
        const uint32_t degree = bucket_size(&reduced->incident, self->members[next]),
                       turn = random_bits(key, next) >> 1;
        for (uint32_t i = 0; i < degree && self->count < size; i++) {
            const uint32_t factor =
                reduced->factor_of[reduced->incident
                                       .item[reduced->incident.start[self->members[next]] +
                                             (i + turn) % degree]];
            for (uint32_t edge = reduced->first_edge[factor];
                 edge < reduced->first_edge[factor + 1]; edge++) {
                const uint32_t other = reduced->variable_of[edge];
                if (self->place[other] || random_below(~key, edge, 4) == 0)
                    continue;
                self->members[self->count] = other;
                self->place[other] = ++self->count;
            }
        }
    }
}

/* Adds a factor with the variables outside the block held, when `edge` is its first in
 * the block. */
static bool add_held_factor(block *self, factor_graph *part, uint32_t edge, settle_error *error) {
    const reduced_graph *reduced = self->reduced;
    const uint32_t factor = reduced->factor_of[edge], arity = reduced_arity(reduced, factor),
                   *scope = reduced_scope(reduced, factor);
    uint32_t inside[MAX_ARITY], count = 0, states[MAX_ARITY] = {0};
    size_t size = 1;
    for (uint32_t slot = 0; slot < arity; slot++) {
        if (!self->place[scope[slot]])
            continue;
        if (count == 0 && scope[slot] != reduced->variable_of[edge])
            return true;
        inside[count++] = self->place[scope[slot]] - 1;
        size *= reduced->cardinality[scope[slot]];
    }
    double *entry = graph_add_table(part, size, error);
    for (size_t i = 0; entry && i < reduced_entries(reduced, factor);
         i++, reduced_next_entry(reduced, factor, states)) {
        bool agrees = true;
        for (uint32_t slot = 0; slot < arity && agrees; slot++)
            agrees =
                self->place[scope[slot]] || states[slot] == (uint32_t)self->labels[scope[slot]];
        if (agrees)
            *entry++ = reduced_table(reduced, factor)[i];
    }
    self->spent += HOST_COST * (double)reduced_entries(reduced, factor);
    return entry && graph_add_factor(part, inside, count, part->tables - 1, error);
}

static bool cut_out(block *self, factor_graph *part, pool *scratch, settle_error *error) {
    const reduced_graph *reduced = self->reduced;
    uint32_t *cardinality = pool_array(scratch, uint32_t, self->count);
    if (!pool_ok(scratch, error))
        return false;
    for (uint32_t i = 0; i < self->count; i++)
        cardinality[i] = reduced->cardinality[self->members[i]];
    if (!graph_init(part, scratch, self->count, cardinality, 0, error))
        return false;
    for (uint32_t i = 0; i < self->count; i++) {
        const uint32_t variable = self->members[i];
        memcpy(part->unary + part->first_state[i], reduced->unary + reduced->first_state[variable],
               cardinality[i] * sizeof *part->unary);
        for (uint32_t at = reduced->incident.start[variable];
             at < reduced->incident.start[variable + 1]; at++)
            if (!add_held_factor(self, part, reduced->incident.item[at], error))
                return false;
    }
    return true;
}

static bool adopt_best(block *self, contractor *engine, question asked, pool *scratch,
                       bool *improved, settle_error *error) {
    const reduced_graph *part = engine->net.reduced;
    int32_t *before = pool_array(scratch, int32_t, self->count);
    findings best;
    if (!findings_start(&best, scratch, &engine->net, asked, 0, error) ||
        !contractor_run(engine, &best, NULL, error))
        return false;
    findings_restore_states(&best, &engine->net);
    for (uint32_t i = 0; i < self->count; i++)
        before[i] = self->labels[self->members[i]];
    *improved = assignment_score(part, best.states) > assignment_score(part, before) + 1e-9;
    for (uint32_t i = 0; *improved && i < self->count; i++)
        self->labels[self->members[i]] = best.states[i];
    self->spent += engine->plan->cost;
    return true;
}

static bool solve_block(block *self, pool *scratch, bool *fitted, bool *improved,
                        settle_error *error) {
    const question asked = {.task = TASK_MAP};
    contractor engine = {.most_cost = BLOCK_COST, .most_bytes = INFINITY};
    factor_graph part;
    reduced_graph reduced;
    bool feasible = false;
    bool ok = cut_out(self, &part, scratch, error) &&
              reduced_build(&reduced, scratch, &part, 1, false, error) &&
              reduction_observe(&reduced, &feasible, error) &&
              (!feasible || contractor_prepare(&engine, &reduced, asked, false, NULL, error));
    *fitted = !feasible || contractor_fits(&engine);
    self->spent += (double)STEP_COST * (self->count + engine.net.shape.leaves);
    if (ok && feasible && *fitted)
        ok = adopt_best(self, &engine, asked, scratch, improved, error);
    contractor_free(&engine);
    return ok;
}

bool polish_by_blocks(const reduced_graph *reduced, int32_t *labels, monitor *watch,
                      settle_error *error) {
    pool memory = {0};
    block self = {reduced,
                  labels,
                  pool_array(&memory, uint32_t, reduced->variables),
                  pool_array(&memory, uint32_t, reduced->variables),
                  0,
                  0};
    bool ok = pool_ok(&memory, error);
    size_t size = FIRST_BLOCK, in_vain = 0;
    for (uint32_t round = 0;
         ok && self.spent < TOTAL_COST && in_vain < FRUITLESS_COVERS * (size_t)reduced->variables &&
         monitor_go_on(watch, round, "polishing", (double)size);
         round++) {
        pool scratch = {0};
        bool fitted = false, improved = false;
        choose_members(&self, (uint32_t)size, random_key(0, round));
        ok = solve_block(&self, &scratch, &fitted, &improved, error);
        in_vain = improved ? 0 : in_vain + (fitted ? self.count : 0);
        size = fitted ? size_min(size + 1 + size / 16, 1024) : size_max(size - 1 - size / 8, 2);
        pool_free(&scratch);
    }
    pool_free(&memory);
    return ok;
}
