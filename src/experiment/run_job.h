/* One job, from its inputs to its stored result; or under "resume", the one that is there. */
#ifndef SETTLE_EXPERIMENT_RUN_JOB_H
#define SETTLE_EXPERIMENT_RUN_JOB_H

#include "experiment/job_loop.h"

/* All of self->together must call it. */
bool run_job(job_loop *self, job *run, settle_error *error);

#endif
