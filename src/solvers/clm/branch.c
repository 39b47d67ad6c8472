#include "solvers/clm/branch.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    NODE_WORK = 600,
    CELL_WORK = 15,          /* for each feature that is left, and each slot that it could take */
    TRIFLING_WORK = 1000000, /* of a stage that says nothing of those to come */
};

static const double GROWTH = 1.15; /* of the work from one stage to the next, at the least */

typedef struct {
    small_grouping *problem;
    monitor *watch;
    double most_work;
    uint32_t nodes;
    bool gave_up;
    double margin;                             /* the rounding of a worth */
    double best;                               /* in this stage */
    double suffix[MOST_BRANCHED];              /* the best Q among the features from each on */
    double support[MOST_SLOTS][MOST_BRANCHED]; /* from the features that are placed */
    uint8_t trial[MOST_BRANCHED];
} branch_search;

static bool may_go_on(branch_search *self, uint32_t cells) {
    self->problem->work += NODE_WORK + CELL_WORK * cells;
    self->gave_up |= self->problem->work > self->most_work ||
                     (++self->nodes % 4096 == 0 && !monitor_work_on(self->watch));
    return !self->gave_up;
}

/* What the features after `k` would gain if each took the slot that suits it. */
static double most_support(const branch_search *self, uint32_t k, uint32_t choices) {
    double sum = 0;
    for (uint32_t j = k + 1; j < self->problem->features; j++) {
        double top = self->support[0][j];
        for (uint32_t slot = 1; slot < choices; slot++)
            top = self->support[slot][j] > top ? self->support[slot][j] : top;
        sum += top;
    }
    return sum;
}

/* Places the features from `k` on. Of the slots that are not `open`, only one need be tried. */
static void place(branch_search *self, uint32_t k, uint32_t open, double worth) {
    small_grouping *problem = self->problem;
    const uint32_t n = problem->features, choices = open + (open < problem->slots);
    if (k == n) {
        self->best = worth;
        memcpy(problem->slot_of, self->trial, n);
        return;
    }
    if (!may_go_on(self, (n - k) * (choices + 2)))
        return;
    const double ahead = most_support(self, k, choices) + self->suffix[k];
    uint32_t first = 0;
    for (uint32_t slot = 1; slot < choices; slot++)
        first = self->support[slot][k] > self->support[first][k] ? slot : first;
    for (uint32_t turn = 0; turn < choices; turn++) {
        const uint32_t slot = turn == 0 ? first : turn - (turn <= first);
        double *support = self->support[slot], kept[MOST_BRANCHED];
        if (worth + support[k] + ahead <= self->best + self->margin)
            continue;
        /* A copy restores the sums, since taking the terms off again would leave their rounding. */
        for (uint32_t j = k + 1; j < n; j++)
            support[j] = (kept[j] = support[j]) + problem->f[k][j];
        self->trial[k] = (uint8_t)slot;
        place(self, k + 1, open + (slot == open), worth + support[k]);
        for (uint32_t j = k + 1; j < n; j++)
            support[j] = kept[j];
    }
}

/* The features from `first` on, without the fields. It starts from the stage before. */
static void solve_suffix(branch_search *self, uint32_t first) {
    small_grouping *problem = self->problem;
    double support[MOST_SLOTS] = {0};
    uint32_t best = 0;
    for (uint32_t j = first + 1; j < problem->features; j++)
        support[problem->slot_of[j]] += problem->f[first][j];
    for (uint32_t slot = 1; slot < problem->slots; slot++)
        best = support[slot] > support[best] ? slot : best;
    problem->slot_of[first] = self->trial[first] = (uint8_t)best;
    self->best = self->suffix[first + 1] + support[best];
    self->suffix[first] = INFINITY;
    place(self, first, 0, 0);
    self->suffix[first] = self->best;
}

static double rounding_of(const small_grouping *problem) {
    double size = 0;
    for (uint32_t i = 0; i < problem->features; i++) {
        for (uint32_t j = 0; j < i; j++)
            size += fabs(problem->f[i][j]);
        for (uint32_t slot = 0; slot < problem->named; slot++)
            size += fabs(problem->field[slot][i]);
    }
    return DBL_EPSILON * size;
}

bool branch_and_bound(small_grouping *problem, double most_work, monitor *watch) {
    const uint32_t n = problem->features;
    branch_search self = {problem, watch, most_work, .margin = rounding_of(problem)};
    problem->work = 0;
    problem->beaten = false;
    memset(problem->slot_of, 0, sizeof problem->slot_of);
    for (uint32_t first = n - 1; first-- > 1;) {
        const double before = problem->work;
        solve_suffix(&self, first);
        const double stage = problem->work - before;
        if (self.gave_up || (stage > TRIFLING_WORK && stage * pow(GROWTH, first) > most_work))
            return false;
    }
    memcpy(self.support, problem->field, problem->named * sizeof *problem->field);
    self.suffix[0] = n > 1 ? INFINITY : 0;
    self.best = problem->to_beat;
    place(&self, 0, problem->named, 0);
    problem->beaten = self.best > problem->to_beat;
    return !self.gave_up;
}
