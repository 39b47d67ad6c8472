/* The processes that work on one experiment, and what they do together. The library only says what
 * it needs here; settle-mpi supplies it. A NULL `ranks` is one process, for which all of this is
 * nothing.
 *
 * Every rank must make the same calls in the same order. None can fail: a rank that meets an error
 * makes no further call, and its program then ends the whole job. */
#ifndef SETTLE_BASE_RANKS_H
#define SETTLE_BASE_RANKS_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct ranks ranks;

/* What goes to another rank, and comes from it. Either size may be 0. */
typedef struct {
    uint32_t peer;
    const void *out;
    void *in;
    size_t out_bytes, in_bytes;
} rank_message;

/* Each link is listed at both of its ends, once. */
typedef struct {
    size_t vertices;
    const uint32_t *first_link, *neighbour;
    const uint32_t *weight; /* by vertex: its work */
} weighted_graph;

typedef struct {
    void (*combine)(ranks *all, double *values, size_t sums, size_t maxima);
    void (*sum_before)(ranks *all, double *values, size_t count);
    void (*overlay)(ranks *all, void *data, size_t bytes);
    void (*broadcast)(ranks *all, void *data, size_t bytes);
    void (*exchange)(ranks *all, const rank_message *rank_messages, size_t count);
    /* These two are one rank's own calls. Tickets count up from 0 over all ranks; it gives the
     * first of those taken. */
    size_t (*take_tickets)(ranks *all, size_t count);
    bool (*partition)(const weighted_graph *graph, uint32_t parts, uint32_t *part_of,
                      settle_error *error);
} transport;

/* Of one rank. An exchange is with its neighbours, and an agreement is among all. */
typedef struct {
    double exchanges, exchanged_bytes, agreements, agreed_bytes;
} rank_traffic;

struct ranks {
    uint32_t own, count;
    uint32_t place_on_node; /* among the ranks of its machine */
    const transport *by;
    rank_traffic sent;
};

static inline uint32_t ranks_count(const ranks *all) {
    return all ? all->count : 1;
}
static inline uint32_t ranks_own(const ranks *all) {
    return all ? all->own : 0;
}
/* Rank 0 writes what all have in common. */
static inline bool ranks_leads(const ranks *all) {
    return ranks_own(all) == 0;
}

/* The first `sums` values become their sums over the ranks, and the next `maxima` their maxima. */
void ranks_combine(ranks *all, double *values, size_t sums, size_t maxima);
/* A few values become their sums over the ranks before this one. */
void ranks_sum_before(ranks *all, double *values, size_t count);
double ranks_sum(ranks *all, double own);
double ranks_max(ranks *all, double own);
bool ranks_any(ranks *all, bool own);
static inline bool ranks_every(ranks *all, bool own) {
    return !ranks_any(all, !own);
}
static inline void ranks_wait(ranks *all) {
    ranks_any(all, false);
}

/* Each rank has filled its own part of an array and left the rest as zeros. All get the whole. */
void ranks_overlay(ranks *all, void *data, size_t bytes);
/* All get rank 0's. */
void ranks_broadcast(ranks *all, void *data, size_t bytes);
/* Only the peers take part, each with a message of the matching sizes. */
void ranks_exchange(ranks *all, const rank_message *rank_messages, size_t count);

/* One rank's run of the layers of something: of the rows of an image or a matrix, or the slices of
 * a volume. Runs follow the order of the ranks, and start at multiples of `grain`. */
typedef struct {
    ranks *ranks; /* NULL if it has all the layers */
    size_t first, count, whole, grain;
} slab;

/* How a model may be cut as it is loaded. */
typedef struct {
    ranks *ranks;
    size_t grain; /* a power of two */
} cutting;

/* The grain is halved until every rank has a layer. With fewer layers than ranks, each has all. */
slab slab_of(cutting how, size_t layers);
/* A share of any number of items, which may be empty. */
slab ranks_share(ranks *all, size_t items);

static inline size_t slab_end(slab part) {
    return part.first + part.count;
}
static inline bool slab_has(slab part, size_t layer) {
    return layer >= part.first && layer < slab_end(part);
}
static inline bool slab_is_last(slab part) {
    return slab_end(part) == part.whole;
}

#endif
