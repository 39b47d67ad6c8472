/* What the host and grid_trapezoid.cl share. Both compile this file, so a change here does need a
 * rebuild. */
#ifndef SETTLE_TRAPEZOID_SHARED_H
#define SETTLE_TRAPEZOID_SHARED_H

enum {
    TRAPEZOID_PASSES = 64,                             /* at most */
    TRAPEZOID_WORDS = TRAPEZOID_PASSES * (4 * 16 + 2), /* that its record takes at any WIDTH */
};

#endif
