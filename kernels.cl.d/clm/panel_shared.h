/* What the host and panel_product.cl share. Both compile this file, so a change here does need a
 * rebuild. */
#ifndef SETTLE_PANEL_SHARED_H
#define SETTLE_PANEL_SHARED_H

enum {
    PANEL_BITS = 14,
    PANEL_ROWS =
        1 << PANEL_BITS, /* their sums, of PANEL_BLOCK floats each, fit in a core's cache */
    PANEL_BLOCK = 8,     /* columns of Z that are taken together */
    PANEL_RUN = 8,       /* entries in a cache line */
    SUMS_AHEAD = 24,     /* entries; so many more follow the last */
    LONGEST_STRIDE = (1 << (32 - PANEL_BITS)) - 1,
};

typedef struct {
    unsigned place; /* its column less the last entry's, above PANEL_BITS of its row */
    float value;
} panel_entry;

typedef struct {
    unsigned features, pitch, panels;
    float offset;
} panel_layout;

#endif
