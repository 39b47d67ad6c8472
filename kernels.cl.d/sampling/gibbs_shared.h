/* What the host and gibbs.cl share. Both compile this file, so a change here does need a rebuild.
 */
#ifndef SETTLE_GIBBS_SHARED_H
#define SETTLE_GIBBS_SHARED_H

typedef struct {
    unsigned variables;
    unsigned chain_bits; /* log2 of the chains at one temperature */
    unsigned levels;     /* temperatures; level 0 is the model's own */
    unsigned parts;      /* of the variables, each for one work-group or work-item */
    unsigned key_low, key_high;
    unsigned time; /* counts sweeps and exchanges, for the random numbers */
} gibbs_job;

/* A factor as one of its variables sees it. */
typedef struct {
    unsigned other; /* the other variable; with tables, the first of its entries in `others` */
    float weight;   /* with spins, the log's term in x y; with tables, 1 if the energy counts it */
} gibbs_link;

/* The rest of a link, with tables. */
typedef struct {
    unsigned table, stride; /* where it starts, and the step for the variable's own state */
    unsigned others;
} gibbs_table;

typedef struct {
    unsigned variable, stride;
} gibbs_other;

#endif
