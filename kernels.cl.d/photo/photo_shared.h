/* What the host and photo.cl share. Both compile this file, so a change here does need a rebuild.
 * All that is known of a photograph's pixels is in one buffer, as planes of rows x pitch. */
#ifndef SETTLE_PHOTO_SHARED_H
#define SETTLE_PHOTO_SHARED_H

/* A pixel's channels: CIE Lab over 100, how much its lightness varies in each of four directions,
 * and how much at a larger scale. */
enum { LIGHTNESS, GREEN_RED, BLUE_YELLOW, GRAIN, BLOTCH = GRAIN + 4, CHANNELS };

/* A cue is the change between two pixels that touch: in lightness, colour or texture, after a blur
 * at one of the scales. */
enum { CUE_KINDS = 3, SCALES = 4, CUES = SCALES * CUE_KINDS };

/* Each pixel falls in one bin of each histogram: three of colour, and two of texture. */
enum { HISTOGRAMS = 5, BIN_BITS = 4, BINS = 1 << BIN_BITS };

enum {
    PLANE_FINE = 0,                       /* the channels at the first scale */
    PLANE_COARSE = PLANE_FINE + CHANNELS, /* at the scale in hand; at first, with no blur */
    PLANE_SPARE = PLANE_COARSE + CHANNELS,
    PLANE_RIGHT = PLANE_SPARE + CHANNELS, /* the cues toward the next pixel of the row */
    PLANE_DOWN = PLANE_RIGHT + CUES,      /* and of the column */
    PLANE_RELIEF = PLANE_DOWN + CUES,     /* high on an edge */
    PLANE_OUTFLOW, /* whole numbers: the lowest of a pixel and its four neighbours */
    PLANE_BINS,    /* whole numbers: its bins, the first in the low bits */
    PLANES,
};

typedef struct {
    unsigned rows, cols, pitch;
} photo_layout;

#endif
