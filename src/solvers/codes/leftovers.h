/* The shots for which BP found no solution go to OSD, on all cores. */
#ifndef SETTLE_SOLVERS_CODES_LEFTOVERS_H
#define SETTLE_SOLVERS_CODES_LEFTOVERS_H

#include "solvers/codes/relay.h"

/* A shot's status, beside those of a frame. */
enum { SHOT_BY_OSD = FRAME_GAVE_UP + 1 };

/* Replaces their answers and their status. A halt leaves some of them pending. */
bool solve_leftovers(relay *decoder, uint32_t order, shot_block *block, monitor *watch,
                     settle_progress progress, settle_error *error);

#endif
