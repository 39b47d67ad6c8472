#include "io/codes/dem.h"

#include "base/dictionary.h"
#include "base/numbers.h"
#include "io/codes/dem_steps.h"

typedef struct {
    dem_steps source;
    fault_model *model;
    pool *owner;
    dictionary seen; /* lists of targets */
    double shift;
} unroller;

/* The targets are written past the model's last, where they stay if they are new. */
static bool add_fault(unroller *self, const dem_step *step) {
    fault_model *model = self->model;
    const size_t count = step->end - step->first, first = model->first_target[model->faults];
    if (!pool_grow(self->owner, model->target, first + count) ||
        !pool_grow(self->owner, model->first_target, (size_t)model->faults + 2) ||
        !pool_grow(self->owner, model->chance, (size_t)model->faults + 1))
        return false;
    uint32_t *targets = model->target + first;
    for (size_t i = 0; i < count; i++) {
        const uint32_t target = self->source.targets[step->first + i];
        targets[i] = target < MAX_DETECTORS ? target + (uint32_t)self->shift
                                            : target - MAX_DETECTORS + model->detectors;
    }
    const uint32_t fault = dictionary_add(&self->seen, targets, count * sizeof *targets);
    if (fault == DICTIONARY_NONE)
        return false;
    if (fault == model->faults) {
        model->chance[fault] = 0;
        model->first_target[++model->faults] = (uint32_t)(first + count);
    }
    const double old = model->chance[fault];
    model->chance[fault] = old * (1 - step->amount) + step->amount * (1 - old);
    return true;
}

/* False if memory ran out. */
static bool unroll(unroller *self, size_t first, size_t end) {
    for (size_t i = first; i < end;) {
        const dem_step *step = &self->source.steps[i];
        i = step->kind == STEP_REPEAT ? step->end : i + 1;
        if (step->kind == STEP_SHIFT)
            self->shift += step->amount;
        if (step->kind == STEP_FAULT && !add_fault(self, step))
            return false;
        for (size_t turn = 0; step->kind == STEP_REPEAT && (double)turn < step->amount; turn++)
            if (!unroll(self, step->first, step->end))
                return false;
    }
    return true;
}

bool dem_read(const text_file *file, fault_model *model, pool *owner, settle_error *error) {
    pool scratch = {0};
    unroller self = {.model = model, .owner = owner, .seen = {&scratch}};
    bool ok = dem_parse(file, &self.source, &scratch, error);
    *model = (fault_model){.detectors = self.source.detectors,
                           .observables = self.source.observables,
                           .first_target = pool_array(owner, uint32_t, 1)};
    ok = ok && ((model->first_target && unroll(&self, 0, self.source.count)) || fail_memory(error));
    pool_free(&scratch);
    return ok && faults_find_checks(model, owner, error);
}

void dem_write(const fault_model *model, text *out) {
    for (size_t fault = 0; fault < model->faults; fault++) {
        text_add(out, "error(%s)", number_text(model->chance[fault]).text);
        for (size_t i = model->first_target[fault]; i < model->first_target[fault + 1]; i++) {
            const uint32_t target = model->target[i];
            const bool is_detector = target < model->detectors;
            text_add(out, " %c%u", is_detector ? 'D' : 'L',
                     is_detector ? target : target - model->detectors);
        }
        text_add(out, "\n");
    }
    if (model->detectors > 0)
        text_add(out, "detector D%u\n", model->detectors - 1);
    if (model->observables > 0)
        text_add(out, "logical_observable L%u\n", model->observables - 1);
}
