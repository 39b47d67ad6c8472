/* What the device finds out about each pixel of a photograph. */
#ifndef SETTLE_PROBLEMS_PHOTO_SURVEY_H
#define SETTLE_PROBLEMS_PHOTO_SURVEY_H

#include "device/workspace.h"
#include "io/arrays/image.h"
#include "photo/photo_shared.h"

/* A photograph is shrunk to this many pixels, so that a cue's scale is a share of the picture. */
enum { SURVEY_PIXELS = 160000 };

typedef struct surveyor surveyor;

typedef struct {
    photo_layout layout;
    const float *planes;
} survey;

static inline const float *survey_row(const survey *own, size_t plane, size_t row) {
    return own->planes + (plane * own->layout.rows + row) * own->layout.pitch;
}

/* It lasts as long as the workspace. */
surveyor *surveyor_new(workspace *work, settle_error *error);
/* For a photograph of at most SURVEY_PIXELS. The planes can be read until survey_end(). */
bool survey_begin(surveyor *self, const image *photo, survey *out, settle_error *error);
void survey_end(surveyor *self, const survey *done);

/* Gives a picture of two channels the colours magenta and green, and refuses one of over three. */
bool survey_colours(image *photo, const char *name, pool *owner, settle_error *error);
/* The photograph itself if it is small enough, else a smaller copy. */
bool survey_shrink(const image *photo, image *out, pool *owner, settle_error *error);

#endif
