/* A solver's answer on a specimen, against its own answers on the same model written otherwise. */
#include "conformance/bounds.h"
#include "conformance/checks.h"
#include "support/reference.h"

enum { MOST_PARTS = 2 };

/* The parts between them have each variable of the whole once. */
typedef struct {
    const subject *one;
    settle_model *whole;
    const rewritten *parts;
    size_t count;
} comparison;

static const float *marginal_of(const settle_result *result, size_t variable) {
    const settle_array *array = settle_result_array(result, "marginals");
    assert_non_null(array);
    return (const float *)array->data + variable * array->shape[array->rank - 1];
}

static double variation(const comparison *self, const settle_result *whole, const rewritten *part,
                        const settle_result *result, uint32_t v) {
    double difference[MOST_STATES] = {0}, sum = 0;
    for (uint32_t k = 0; k < cardinality_of(self->whole, part->variable[v]); k++)
        difference[k] = marginal_of(whole, part->variable[v])[k];
    for (uint32_t k = 0; k < cardinality_of(part->model, v); k++)
        difference[part->state[v][k]] -= marginal_of(result, v)[k];
    for (uint32_t k = 0; k < MOST_STATES; k++)
        sum += fabs(difference[k]) / 2;
    return sum;
}

/* The marginals are those of the parts, and their ln Z add up. */
static void compare_sums(const comparison *self, inference_task task) {
    const subject *one = self->one;
    settle_result *whole = answer_to(one, self->whole, task);
    const allowance of_whole = scatter_allowed(one, self->whole, whole);
    double log_z = 0, log_z_allowed = of_whole.log_z, sum = 0, sum_allowed = 0;
    for (const rewritten *part = self->parts; part < self->parts + self->count; part++) {
        settle_result *result = answer_to(one, part->model, task);
        const allowance own = scatter_allowed(one, part->model, result);
        for (uint32_t v = 0; task == TASK_MAR && v < part->variables; v++) {
            const double apart = variation(self, whole, part, result, v);
            assert_at_most(apart, own.each[v] + of_whole.each[part->variable[v]], one->name);
            sum += apart;
        }
        sum_allowed += own.sum;
        log_z += result->log_z;
        log_z_allowed += own.log_z;
        result_free(result);
    }
    assert_at_most(sum, sum_allowed + of_whole.sum, one->name);
    assert_near(log_z, whole->log_z, log_z_allowed, one->name);
    result_free(whole);
}

/* The parts' labels make an assignment of the whole, whose score is the sum of theirs. Neither
 * side may find a score that the other has ruled out, so those that claim the best must agree. */
static void compare_scores(const comparison *self) {
    const subject *one = self->one;
    const double rounding = 1e-5;
    int32_t joined[MOST_VARIABLES];
    double score = 0, best_allowed = 0;
    for (const rewritten *part = self->parts; part < self->parts + self->count; part++) {
        settle_result *result = answer_to(one, part->model, TASK_MAP);
        check_assignment(one, part->model, result);
        const int32_t *labels = result_data(result, "labels");
        for (uint32_t v = 0; v < part->variables; v++)
            joined[part->variable[v]] = (int32_t)part->state[v][labels[v]];
        score += result->log_score;
        best_allowed += best_score_allowed(one, part->model, result);
        result_free(result);
    }
    settle_result *whole = answer_to(one, self->whole, TASK_MAP);
    check_assignment(one, self->whole, whole);
    assert_near(assignment_log_weight(self->whole, joined), score, rounding, one->name);
    assert_at_most(score, best_score_allowed(one, self->whole, whole) + rounding, one->name);
    assert_at_most(whole->log_score, best_allowed + rounding, one->name);
    result_free(whole);
}

static void compare(const subject *one, specimen_kind kind, const rewriting *ways, size_t count) {
    if (kind >= ISING_GRID && !(one->class->models & BIT(MODEL_GRID)))
        return;
    rewritten parts[MOST_PARTS];
    const comparison self = {one, specimen_new(kind, ways->shuffled), parts, count};
    for (size_t i = 0; i < count; i++)
        parts[i] = rewrite(self.whole, ways[i]);
    if (!is_refused(one, self.whole, "seed=1")) {
        if (does_task(one, TASK_MAR) || does_task(one, TASK_PR))
            compare_sums(&self, does_task(one, TASK_MAR) ? TASK_MAR : TASK_PR);
        if (does_task(one, TASK_MAP))
            compare_scores(&self);
    }
    for (size_t i = 0; i < count; i++)
        settle_model_free(parts[i].model);
    settle_model_free(self.whole);
}

static const specimen_kind kinds[] = {TWO_TREES, TWO_LOOPS, ISING_GRID, POTTS_GRID};

void check_renumbering(const subject *one) {
    for (uint32_t i = 0; i < COUNT_OF(kinds); i++)
        compare(one, kinds[i], &(rewriting){BOTH_HALVES, .shuffled = 1 + i}, 1);
}

/* A grid has no evidence but hard factors. */
void check_clamping(const subject *one) {
    for (specimen_kind kind = TWO_TREES; kind <= TWO_LOOPS; kind++) {
        compare(one, kind, &(rewriting){BOTH_HALVES, .held = BY_HARD_FACTOR}, 1);
        compare(one, kind, &(rewriting){BOTH_HALVES, .held = BY_CUTTING_DOWN}, 1);
    }
    compare(one, POTTS_GRID, &(rewriting){BOTH_HALVES, .held = BY_CUTTING_DOWN}, 1);
}

void check_union(const subject *one) {
    static const rewriting halves[] = {{.kept = FIRST_HALF}, {.kept = SECOND_HALF}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        compare(one, kinds[i], halves, COUNT_OF(halves));
}
