/* The states that each variable may still take, kept arc consistent: each has a nonzero entry,
 * among the states left, in every factor. Removals can be undone, for search. */
#ifndef SETTLE_VIEWS_DOMAINS_H
#define SETTLE_VIEWS_DOMAINS_H

#include "views/reduced_graph.h"

typedef struct {
    uint32_t variable, state;
} removal;

typedef struct {
    const reduced_graph *reduced;
    bool *alive;    /* by state */
    uint32_t *size; /* by variable */
    removal *trail;
    size_t removed;
    uint32_t *pending; /* a stack of factors to revise */
    size_t pending_count;
    bool *is_pending, *supported;
} domains;

/* Starts from the states whose unary is finite. */
bool domains_init(domains *live, pool *owner, const reduced_graph *reduced, settle_error *error);

/* Each returns false if some variable is left with no state. */
bool domains_propagate_all(domains *live);
bool domains_exclude(domains *live, uint32_t variable, uint32_t state);
bool domains_assign(domains *live, uint32_t variable, uint32_t state);

/* Goes back to when `removed` had this value. */
void domains_undo(domains *live, size_t removed);

#endif
