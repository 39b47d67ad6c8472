/* The table that lists the photographs to learn from. */
#ifndef SETTLE_PROBLEMS_PHOTO_PHOTO_LIST_H
#define SETTLE_PROBLEMS_PHOTO_PHOTO_LIST_H

#include "io/text/text_file.h"
#include "model/model.h"

/* Each photograph, and its labels. */
typedef struct {
    size_t count;
    file_source (*files)[2];
} photo_list;

/* From a table, whose paths start at its own directory. */
bool photo_list_read(text_source source, photo_list *out, settle_model *model, settle_error *error);

#endif
