/* From a grid's min-sum messages to labels, on the host and without lowering the grid. */
#ifndef SETTLE_SOLVERS_BP_GRID_DECODE_H
#define SETTLE_SOLVERS_BP_GRID_DECODE_H

#include "views/landscape.h"

/* Labels one site after another, each given those before it, and then each given all the others.
 * `messages` has a row of logs for each, by number, times `scale`. */
void grid_decode(const landscape *land, const float *messages, double scale, int32_t *labels);

#endif
