/* The shots for which BP found no solution go to OSD, on all cores. */
#ifndef SETTLE_SOLVERS_CODES_OSD_PASS_H
#define SETTLE_SOLVERS_CODES_OSD_PASS_H

#include "solvers/codes/relay.h"

/* A shot's status, beside those of a frame. */
enum { SHOT_BY_OSD = FRAME_GAVE_UP + 1 };

/* Replaces their answers and their status. A halt leaves some of them pending. */
bool osd_pass_run(relay *decoder, uint32_t order, shot_block *block, monitor *watch,
                  settle_progress progress, settle_error *error);

#endif
