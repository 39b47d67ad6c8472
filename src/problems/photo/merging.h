/* Grows regions in rounds. A perceptron scores each border from the two regions as they now are,
 * and the weakest borders go. */
#ifndef SETTLE_PROBLEMS_PHOTO_MERGING_H
#define SETTLE_PROBLEMS_PHOTO_MERGING_H

#include "problems/photo/region_map.h"
#include "solvers/lateral/classifier.h"

/* A learned file is good only for the inputs that it was fitted to, so a change to them, or to the
 * cues, needs a new version of the file. */
enum { CONTRASTS = 25, BORDER_INPUTS = CONTRASTS + CUES + 5 };

/* How two regions compare. The order of the two does not matter. */
void contrast_inputs(const region_map *map, uint32_t a, uint32_t b, float out[static CONTRASTS]);
void border_inputs(const region_map *map, const border *own, float out[static BORDER_INPUTS]);

/* Those that have changed. With no perceptron yet, a plain measure of contrast stands in. */
bool classify_borders(region_map *map, pair_classifier *classifier, perceptron by,
                      settle_error *error);
/* One round, which leaves at least `fewest` regions, and joins no two scribbles. `into` gets the
 * new number of each region. If the count stays as it was, no more can merge. */
bool merge_round(region_map *map, uint32_t fewest, uint32_t *into, settle_error *error);

#endif
