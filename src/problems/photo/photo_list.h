/* The table that lists the photographs to learn from. */
#ifndef SETTLE_PROBLEMS_PHOTO_PHOTO_LIST_H
#define SETTLE_PROBLEMS_PHOTO_PHOTO_LIST_H

#include "model/model.h"

/* The paths of each photograph and of its labels. */
typedef struct {
    size_t count;
    const char *(*paths)[2];
} photo_list;

/* From a table, whose paths start at its own directory. */
bool photo_list_read(const char *path, photo_list *out, settle_model *model, settle_error *error);

#endif
