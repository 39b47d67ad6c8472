/* What the host and panel_product.cl share. Both compile this file, so a change here does need a
 * rebuild. */
#ifndef SETTLE_PANEL_SHARED_H
#define SETTLE_PANEL_SHARED_H

enum {
    PANEL_BLOCK = 8, /* columns of Z that are taken together, a byte each */
    PANEL_RUN = 8,   /* slots in a cache line; a tile has whole runs */
};

typedef struct {
    unsigned features, pitch;
    unsigned panels, panel_columns;
    unsigned bands, band_rows;
    unsigned room; /* floats, for each work-group */
    float offset;
} panel_layout;

#endif
