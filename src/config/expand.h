/* Lays out the jobs of a config. */
#ifndef SETTLE_CONFIG_EXPAND_H
#define SETTLE_CONFIG_EXPAND_H

#include "config/job.h"

/* Checks every run, counts the jobs, and resolves the config. */
bool experiment_expand(settle_experiment *experiment, settle_error *error);

#endif
