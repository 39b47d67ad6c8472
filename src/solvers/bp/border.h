/* What an engine passes to the ranks that hold its neighbours. A route lists the items of a few
 * arrays that travel together, in one message for each peer. A NULL route, as one process has, does
 * nothing. A failure to plan shows in border_plan(). */
#ifndef SETTLE_SOLVERS_BP_BORDER_H
#define SETTLE_SOLVERS_BP_BORDER_H

#include "base/ranks.h"
#include "bp/border_shared.h"
#include "device/workspace.h"

typedef struct border border;
typedef struct route route;

/* One of a route's arrays. */
typedef struct {
    uint32_t grain; /* the words in an item */
    bool merges;    /* its words are counts, and the larger stays */
} payload;

typedef enum { OUTWARD, INWARD } route_direction;

border *border_new(ranks *all, workspace *work, shape form, pool *owner);
route *route_new(border *self, const payload *payloads, size_t count);
/* Of each payload, a peer must list the items that it receives in the order in which they are sent.
 */
void route_add(route *way, route_direction going, uint32_t peer, size_t payload_index, size_t item);
/* Plans the buffers, once all routes are listed. */
bool border_plan(border *self, settle_error *error);

/* Takes the outward items off the device. What is queued after this runs while they travel. */
void route_depart(route *way, const buffer *arrays);
/* Exchanges them, and queues the inward items' way into the arrays. */
void route_arrive(route *way, const buffer *arrays);

static inline void route_travel(route *way, const buffer *arrays) {
    route_depart(way, arrays);
    route_arrive(way, arrays);
}

#endif
