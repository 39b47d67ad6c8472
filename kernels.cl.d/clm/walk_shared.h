/* What the host and walk.cl share. Both compile this file, so a change here does need a rebuild. */
#ifndef SETTLE_WALK_SHARED_H
#define SETTLE_WALK_SHARED_H

typedef struct {
    unsigned features, layers;
    unsigned colours; /* the features after the last colour are fixed */
    unsigned packs;   /* of walkers that run side by side, in a vector or a warp */
} walk_layout;

/* Sweeps `first` to `end` of a walk, in which sweep s has the temperature hot exp(-s cooling). */
typedef struct {
    unsigned key, first, end;
    float hot, cooling;
} walk_leg;

#endif
