/* What the host and border.cl share. Both compile this file, so a change here does need a rebuild.
 */
#ifndef SETTLE_BORDER_SHARED_H
#define SETTLE_BORDER_SHARED_H

enum { MOST_CARGOES = 3 };

typedef struct {
    unsigned grain;                   /* the words in an item */
    unsigned merges;                  /* its words are counts, and the larger stays */
    unsigned first_place, first_word; /* after those of the cargoes before it */
} border_cargo;

/* What goes one way. */
typedef struct {
    border_cargo cargoes[MOST_CARGOES];
    unsigned words;
} border_list;

#endif
