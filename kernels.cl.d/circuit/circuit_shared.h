/* What the host and circuit.cl share. Both compile this file, so a change here does need a
 * rebuild. */
#ifndef SETTLE_CIRCUIT_SHARED_H
#define SETTLE_CIRCUIT_SHARED_H

/* What a step does for each i below its count. `list` is its part of the circuit's lists. */
enum {
    STEP_LOAD,   /* out[i] = the weight at list[i] plus the case's offset */
    STEP_MASK,   /* out[i] = 0, if the case has column `a` in another state than list[i] */
    STEP_SUM,    /* out[i] = the sum of a[p] b[q], for the pairs from list[i] up to list[i + 1] */
    STEP_DIVIDE, /* out[i] = a[i] / b[i], or 0 if b[i] is 0 */
    STEP_UPDATE, /* out[i] = a[i] / the sum of a; the case has not settled if that is a change */
    STEP_REPORT, /* the case's cell list[i] = a[i] / b[0] */
    STEP_COUNT,  /* adds a[i] / b[0] to the count at list[i] plus the case's offset */
};

typedef struct {
    unsigned kind, count;
    unsigned out, a, b; /* slots */
    unsigned list;
    unsigned held; /* the pairs (column, stride) that follow the list, and give a case's offset */
} circuit_step;

/* The steps are in four runs. The middle two take turns, if there are any, until a case settles. */
enum { OPENING, OUTWARD, INWARD, CLOSING, RUN_COUNT };

/* Every circuit has these slots. */
enum { SLOT_ONE, SLOT_ZERO, SLOT_Z, FIXED_SLOTS };

/* What follows a case's cells. It has NO_ANSWER sweeps if it did not settle. */
enum { Z_MANTISSA, Z_EXPONENT, SWEEPS, CASE_FIGURES };
enum { NO_ANSWER = -1 };

enum {
    /* A message that falls below this power of two may be falling without bound. */
    DEEPEST_BITS = -(1 << 12),
    /* A case that has not settled after this many may be oscillating. */
    PLAIN_SWEEPS = 24,
};

typedef struct {
    unsigned first_step[RUN_COUNT + 1];
    unsigned slots, weights, counts;
    unsigned cases, columns, cells;
    unsigned most_sweeps;
    float tolerance; /* of a change in an entry, as a part of the entry */
    float late_damping;
} circuit_job;

#endif
