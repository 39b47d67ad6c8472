/* Stim's detector error models. */
#ifndef SETTLE_IO_CODES_DEM_H
#define SETTLE_IO_CODES_DEM_H

#include "io/text/text_file.h"
#include "model/codes/faults.h"

/* Unrolls the loops, and merges the faults that have the same targets, in the place of the first.
 * It leaves out those that have no chance or no target. */
bool dem_read(const text_file *file, fault_model *model, pool *owner, settle_error *error);
void dem_write(const fault_model *model, text *out);

#endif
