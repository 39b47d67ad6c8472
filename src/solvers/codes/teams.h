/* Shares one shot's checks among the teams of a work-group; see relay_group.cl. */
#ifndef SETTLE_SOLVERS_CODES_TEAMS_H
#define SETTLE_SOLVERS_CODES_TEAMS_H

#include "codes/codes_shared.h"
#include "model/codes/code.h"

typedef struct {
    uint32_t team, group; /* work-items */
    uint32_t steps;
    team_task *tasks; /* by step, then by team */
    size_t batches;   /* of edges, that the slowest teams read in all steps together */
} team_plan;

/* Checks that share a bit keep their order, so the steps give what a pass over the checks gives.
 * The group is no larger than those steps can keep busy. */
bool teams_plan(team_plan *out, pool *owner, const code_model *code, uint32_t largest_group,
                settle_error *error);

#endif
