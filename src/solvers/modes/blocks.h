/* Sets of variables that change together from mode to mode, as the modules of a modular magnet do.
 * Where blocks are loosely tied, every combination of their versions is a mode, and there are too
 * many of those for random starts to find. */
#ifndef SETTLE_SOLVERS_MODES_BLOCKS_H
#define SETTLE_SOLVERS_MODES_BLOCKS_H

#include "solvers/modes/mode_list.h"

enum { MOST_BLOCKS = 16 };

typedef struct {
    size_t count;                 /* 0 if the modes do not differ by a few large blocks */
    uint32_t member[MOST_BLOCKS]; /* one of each */
    uint64_t *pattern;            /* by variable; those of a block have the same */
} block_set;

/* `out->pattern` must have room already. */
void blocks_find(block_set *out, const mode_list *found);
/* The first mode in which a block is as it is in mode `index`. */
size_t block_version(const block_set *self, const mode_list *found, size_t block, size_t index);
/* Gives a block's variables, in `chances`, those that they have in the mode `source`. */
void block_copy(const block_set *self, const mode_list *found, size_t block, size_t source,
                double *chances);

#endif
