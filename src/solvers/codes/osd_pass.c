#include "solvers/codes/osd_pass.h"

#include "base/bits.h"
#include "solve/parallel.h"
#include "solvers/codes/osd.h"

#include <stdatomic.h>

enum { SHOTS_IN_A_TASK = 4 };

typedef struct {
    const relay *decoder;
    uint32_t order;
    shot_block *whole, again; /* BP runs again on those that are left, for their posteriors */
    size_t *places;           /* of those, in the whole */
    atomic_bool lacks_memory;
} osd_pass;

static void write_answer(const relay *decoder, osd_answer found, uint32_t *answer) {
    const fault_model *model = decoder->model;
    memset(answer, 0, decoder->job.answer_pitch * sizeof *answer);
    for (const uint32_t *fault = found.faults; fault < found.faults + found.count; fault++) {
        for (uint32_t i = model->first_target[*fault]; i < model->first_target[*fault + 1]; i++)
            if (model->target[i] >= model->detectors)
                bit_flip(answer, model->target[i] - model->detectors, 1);
        if (decoder->job.answer_bits > model->observables)
            bit_flip(answer, (size_t)model->observables + *fault, 1);
    }
}

static void solve_some(void *context, size_t task, task_group *workers) {
    osd_pass *self = context;
    const decode_job *job = &self->decoder->job;
    pool scratch = {0};
    osd *solver = osd_new(self->decoder->model, self->order, &scratch);
    if (!solver)
        self->lacks_memory = true;
    for (size_t i = task * SHOTS_IN_A_TASK;
         solver && i < size_min((task + 1) * SHOTS_IN_A_TASK, self->again.count) &&
         parallel_go_on(workers);
         i++) {
        const osd_answer found = osd_solve(solver, self->again.shots + i * job->pitch,
                                           self->again.posteriors + i * job->bits);
        write_answer(self->decoder, found,
                     self->whole->answers + self->places[i] * job->answer_pitch);
        self->whole->outcomes[self->places[i]].status =
            found.explains ? SHOT_BY_OSD : FRAME_GAVE_UP;
    }
    pool_free(&scratch);
}

/* Takes up to `most` from shot `*next` on. */
static void gather(osd_pass *self, size_t *next, size_t most) {
    const size_t pitch = self->decoder->job.pitch;
    shot_block *again = &self->again;
    for (again->count = 0; *next < self->whole->count && again->count < most; ++*next)
        if (self->whole->outcomes[*next].status == FRAME_PENDING) {
            memcpy(again->shots + again->count * pitch, self->whole->shots + *next * pitch,
                   pitch * sizeof *again->shots);
            self->places[again->count++] = *next;
        }
}

bool osd_pass_run(relay *decoder, uint32_t order, shot_block *block, monitor *watch,
                  settle_progress progress, settle_error *error) {
    size_t left = 0;
    for (size_t i = 0; i < block->count; i++)
        if (block->outcomes[i].status == FRAME_GAVE_UP) {
            block->outcomes[i].status = FRAME_PENDING;
            left++;
        }
    const decode_job *job = &decoder->job;
    const size_t most = size_min(left, relay_block_size(decoder, true));
    pool scratch = {0};
    osd_pass self = {decoder,
                     order,
                     block,
                     {0, pool_array(&scratch, uint32_t, most * job->pitch),
                      pool_array(&scratch, uint32_t, most * job->answer_pitch),
                      pool_array(&scratch, frame_outcome, most),
                      pool_array(&scratch, float, most * job->bits)},
                     pool_array(&scratch, size_t, most),
                     false};
    bool ok = pool_ok(&scratch, error);
    for (size_t next = 0; ok && left > 0 && !watch->halted; left -= self.again.count) {
        gather(&self, &next, most);
        ok = relay_run(decoder, &self.again, watch, progress, error);
        if (ok && !watch->halted)
            parallel_run(divide_up(self.again.count, SHOTS_IN_A_TASK), solve_some, &self, watch);
        ok = ok && (!self.lacks_memory || fail_memory(error));
    }
    pool_free(&scratch);
    return ok;
}
