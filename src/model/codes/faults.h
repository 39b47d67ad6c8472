/* Independent faults, each of which flips some detectors and some observables. A shot shows the
 * detectors, and a decoder must say which observables were flipped. */
#ifndef SETTLE_MODEL_CODES_FAULTS_H
#define SETTLE_MODEL_CODES_FAULTS_H

#include "base/files.h"
#include "model/codes/code.h"
#include "settle/result.h"

/* Bits of many shots. Neither is set if there are none. */
typedef struct {
    file_source file;
    const char *encoding;
    settle_array array;
} shot_input;

typedef struct {
    uint32_t faults, detectors, observables;
    double *chance;         /* by fault */
    uint32_t *first_target; /* faults + 1 offsets into the next */
    uint32_t *target;       /* ascending; observable i is detectors + i */
    code_model checks;      /* a check for each detector, with a bit for each of its faults */

    /* The work is to decode these, or else to draw shots. */
    shot_input detections, flips;
    bool appended;      /* each of the detections ends with its flips */
    bool may_append;    /* the user has not said, so the file must show it */
    uint64_t shots;     /* the most to draw */
    uint64_t end_after; /* this many logical errors; 0 for never */
} fault_model;

static inline bool shots_given(const shot_input *input) {
    return input->file.path || input->array.name;
}

/* Has these shots decoded, in place of any other work. */
void faults_pose(fault_model *model, const settle_array *detections);

/* Fills in the checks from the targets. */
bool faults_find_checks(fault_model *model, pool *owner, settle_error *error);
/* Fills in the sizes and the targets from the checks. With no `observed`, each fault is an
 * observable. */
bool faults_find_targets(fault_model *model, const code_model *observed, pool *owner,
                         settle_error *error);

/* ln p(absent) / p(present), within +-30. The likeliest set of faults has the least sum of them. */
double fault_weight(const fault_model *model, size_t fault);

#endif
