/* Annealing of hard labels by Metropolis moves, with many walkers side by side. The simplex finds
 * the broad structure of an f sooner; where many groupings are nearly as good, as with max-cut,
 * walkers find the better ones. They choose their own temperatures. */
#ifndef SETTLE_SOLVERS_CLM_WALKERS_H
#define SETTLE_SOLVERS_CLM_WALKERS_H

#include "device/workspace.h"
#include "model/interaction.h"
#include "solve/monitor.h"

typedef struct walkers walkers;

/* Whether a budget of work is enough for walkers to be of use on f. */
bool walkers_suit(const interaction *f, double budget);
/* For a sparse f that suits them. It plans their buffers. */
walkers *walkers_new(const interaction *f, workspace *work, pool *owner, settle_error *error);
/* In the units of effort_budget(). */
double walkers_sweep_work(const walkers *self);

/* Finds the range of temperatures in which the walkers freeze. Adds to `sweeps`. */
bool walkers_calibrate(walkers *self, monitor *watch, uint32_t key, double *sweeps,
                       settle_error *error);
/* Cools them from random labels through that range, and gives the labels of the best. `ties` is
 * how many were as good, over how many there are. */
bool walkers_anneal(walkers *self, monitor *watch, uint32_t key, uint32_t sweeps, int32_t *labels,
                    double *ties, settle_error *error);

#endif
