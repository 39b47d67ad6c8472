/* Improves a tree by simulated annealing. A move turns ((A, B), C) into ((A, C), B), which changes
 * only the inner tensor, and is judged by the log of the two steps' cost. */
#ifndef SETTLE_SOLVERS_EXACT_TREE_ANNEAL_H
#define SETTLE_SOLVERS_EXACT_TREE_ANNEAL_H

#include "solvers/exact/tree.h"

enum { MOVE_COST = 1000 }; /* in the units of tree.h */

typedef struct {
    double moves;
    bool gentle;         /* start cool, and so keep the tree's broad shape */
    uint32_t key;        /* of the random numbers */
    task_group *workers; /* may be NULL; it ends early when they are told to stop */
} annealing;

/* The result may cost more than `from` did. */
bool tree_anneal(tree *out, const tree *from, annealing terms, settle_error *error);

#endif
