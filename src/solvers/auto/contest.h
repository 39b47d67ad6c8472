/* Chooses among solvers that estimate their own error: each has a short trial, and the most
 * promising gets the rest of the effort. */
#ifndef SETTLE_SOLVERS_AUTO_CONTEST_H
#define SETTLE_SOLVERS_AUTO_CONTEST_H

#include "solve/instance.h"

enum { MOST_RIVALS = 4 };

/* Fills in watch->result, with a "reason". They have `share` of their effort between them. */
bool contest_run(instance *rivals, size_t count, double share, monitor *watch, settle_error *error);

#endif
