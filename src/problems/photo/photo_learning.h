/* Fits the interaction of the problem `photo` to photographs whose regions are known. */
#ifndef SETTLE_PROBLEMS_PHOTO_PHOTO_LEARNING_H
#define SETTLE_PROBLEMS_PHOTO_PHOTO_LEARNING_H

#include "solve/lateral_source.h"

/* The paths of each photograph and of its labels. */
typedef struct {
    size_t count;
    const char *(*paths)[2];
} photo_list;

/* From a table, whose paths start at its own directory. */
bool photo_list_read(const char *path, photo_list *out, settle_model *model, settle_error *error);
bool photo_fit(const lateral_job *job, photo_list photos, learned_interaction *out,
               settle_error *error);

#endif
