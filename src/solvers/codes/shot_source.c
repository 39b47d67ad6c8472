#include "solvers/codes/shot_source.h"

#include "base/numbers.h"

bool shot_source_open(shot_source *out, relay *decoder, pool *owner, settle_error *error) {
    const fault_model *model = decoder->model;
    *out = (shot_source){decoder, !shots_given(&model->detections), .has_flips = true};
    if (out->is_drawn)
        return model->shots > 0 ||
               fail_input(
                   error,
                   "syndromes need problem.detections to decode, or problem.shots to simulate");
    const size_t appended = model->appended ? model->observables : 0;
    if (!shots_open(&out->detections, &model->detections, model->detectors + appended,
                    model->may_append ? model->observables : 0,
                    appended ? "detectors and observables" : "detectors", owner, error))
        return false;
    out->has_flips = out->detections.bits > model->detectors;
    if (!shots_given(&model->flips))
        return true;
    if (out->has_flips)
        return fail_input(error,
                          "%s: it has the true flips already, and problem.flips gives them again",
                          out->detections.name);
    out->has_flips = true;
    return shots_open(&out->flips, &model->flips, model->observables, 0, "observables", owner,
                      error);
}

size_t shot_source_most_left(const shot_source *self) {
    return self->is_drawn ? self->decoder->model->shots : shots_most_left(&self->detections);
}

static bool read_block(shot_source *self, shot_block *block, settle_error *error) {
    const size_t pitch = self->decoder->job.pitch;
    size_t flips = block->count;
    memset(block->shots, 0, block->count * pitch * sizeof *block->shots);
    if (!shots_next(&self->detections, block->shots, pitch, 0, &block->count, error))
        return false;
    if (!self->flips.name)
        return true;
    return shots_next(&self->flips, block->shots, pitch, self->decoder->model->detectors, &flips,
                      error) &&
           (flips == block->count ||
            fail_input(error, "%s ends after %zu shots, and %s has more",
                       (flips < block->count ? &self->flips : &self->detections)->name,
                       size_min(self->flips.done, self->detections.done),
                       (flips < block->count ? &self->detections : &self->flips)->name));
}

bool shot_source_next(shot_source *self, uint64_t first, shot_block *block, settle_error *error) {
    if (!self->is_drawn)
        return read_block(self, block, error);
    return block->count == 0 || relay_draw(self->decoder, block, first, error);
}
