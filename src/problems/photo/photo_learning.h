/* Fits the interaction of the problem `photo` to photographs whose regions are known. */
#ifndef SETTLE_PROBLEMS_PHOTO_PHOTO_LEARNING_H
#define SETTLE_PROBLEMS_PHOTO_PHOTO_LEARNING_H

#include "problems/photo/photo_list.h"
#include "solve/lateral_source.h"

bool photo_fit(const lateral_job *job, photo_list photos, learned_interaction *out,
               settle_error *error);

#endif
