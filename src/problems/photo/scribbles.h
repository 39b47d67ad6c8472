/* Strokes by which a user holds pixels together and apart. */
#ifndef SETTLE_PROBLEMS_PHOTO_SCRIBBLES_H
#define SETTLE_PROBLEMS_PHOTO_SCRIBBLES_H

#include "problems/photo/region_map.h"

enum { MOST_MARKS = 256, MOST_STROKES = 1000 /* that cannot be connected */ };

/* Regions are to be connected, so the strokes of one mark must be too. Gives the mark to the
 * regions on the likeliest paths between them that avoid other marks. The borders must have been
 * classified. */
bool scribbles_connect(region_map *map, settle_error *error);

#endif
