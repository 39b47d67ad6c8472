/* A subject is a row of the table of solvers, in one of its variants. */
#ifndef SETTLE_TESTS_CONFORMANCE_SUBJECTS_H
#define SETTLE_TESTS_CONFORMANCE_SUBJECTS_H

#include "support/support.h"

enum { SEEDS = 3 };

typedef struct {
    void **device;
    const solver_class *class;
    const char *variant;
    char name[160]; /* for messages */
} subject;

typedef void (*subject_check)(const subject *one);

/* Those that answer questions about a kind of model, and those that learn it. SETTLE_SOLVER names
 * the only kind of solver to try. */
void for_each_subject(void **device, model_kind kind, subject_check check);
void for_each_learner(void **device, model_kind kind, subject_check check);

static inline bool does_task(const subject *one, inference_task task) {
    return one->class->tasks & BIT(task);
}
/* By its cost; a solver may take only some factor graphs. `more` are settings on top of the
 * variant's. */
bool is_refused(const subject *one, const settle_model *model, const char *more);
/* The caller frees the result. */
settle_result *answer_of(const subject *one, const settle_model *model, const char *more);
/* Of the tasks mar, map and pr. */
settle_result *answer_to(const subject *one, const settle_model *model, inference_task task);

/* Each array is given to the key of its name. They end with one that has none. */
settle_model *model_of(const char *problem, const char *settings, const settle_array *arrays);

/* It fails on NaN too. */
#define assert_at_most(value, most, what) check_at_most(value, most, what, __FILE__, __LINE__)
void check_at_most(double value, double most, const char *what, const char *file, int line);

void shuffle(uint32_t *items, size_t count, uint32_t key);

#endif
