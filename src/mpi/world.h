/* The ranks of MPI_COMM_WORLD, as the library sees them. */
#ifndef SETTLE_MPI_WORLD_H
#define SETTLE_MPI_WORLD_H

#include "base/ranks.h"

typedef struct world world;

/* Starts MPI. NULL if there is no memory. */
world *world_join(int *count, char ***words);
ranks *world_ranks(world *self);
/* Beside the one that calls MPI. OpenCL's drivers start some, whatever settle does. */
bool world_allows_threads(void);

/* Some networks let others take a ticket only while rank 0 is inside MPI, so call this often. */
void world_poll(world *self);
/* True for the first rank that calls it, and for no other. */
bool world_claim_failure(world *self);

/* Waits for all ranks and ends MPI. Gives the largest of their exit codes. */
int world_leave(world *self, int code);
/* The same for a rank that has failed. The others may never come, so after a moment it ends the
 * job by force. */
int world_abandon(world *self, int code);

#endif
