/* What the host and border.cl share. Both compile this file, so a change here does need a rebuild.
 */
#ifndef SETTLE_BORDER_SHARED_H
#define SETTLE_BORDER_SHARED_H

enum { MOST_PAYLOADS = 3 };

typedef struct {
    unsigned grain;                   /* the words in an item */
    unsigned merges;                  /* its words are counts, and the larger stays */
    unsigned first_place, first_word; /* after those of the payloads before it */
} border_payload;

/* What goes one way. */
typedef struct {
    border_payload payloads[MOST_PAYLOADS];
    unsigned words;
} border_list;

#endif
