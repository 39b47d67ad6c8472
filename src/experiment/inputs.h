/* Whether the files that a job reads are as they were when it was last done. */
#ifndef SETTLE_EXPERIMENT_INPUTS_H
#define SETTLE_EXPERIMENT_INPUTS_H

#include "config/job.h"

/* Changes when a file that a key names does, or a kernel that replaces one of ours. It is to be
 * taken before they are read, and is in the job's memory. */
const char *inputs_stamp(job *run);
/* `stamp` is that of an earlier run, recorded in the file at `record`. */
bool inputs_are_unchanged(job *run, const char *stamp, const char *record);

#endif
