/* How tensors lie on the device. The first few axes of each are its lanes: they lie side by side,
 * padded to whole vectors, and a kernel runs along them. A step hands its inputs' lanes on to its
 * result for as long as it can, since changing them costs a pass over memory. */
#ifndef SETTLE_SOLVERS_EXACT_LANES_H
#define SETTLE_SOLVERS_EXACT_LANES_H

#include "solvers/exact/layout.h"

typedef struct {
    const uint32_t *states; /* by variable */
    const uint32_t *life;   /* by variable: larger if the way up eliminates it later */
    uint32_t grain;         /* lanes are padded to a multiple of this */
} lane_rules;

typedef struct {
    layout form;
    uint32_t lane_axes;
    uint32_t lanes; /* padding included; 0 for a tensor that lies as the host packs it */
    double size;    /* in entries, padding included */
} laned_layout;

axis_list lanes_of(const laned_layout *tensor);
/* Whether a tensor has just these lanes. */
bool lanes_are(const laned_layout *tensor, const axis_list *lanes);

/* The longest-lived first. All tensors have their other axes in this order, so that a loop in it
 * streams through each. */
axis_list axes_by_life(const lane_rules *rules, const axis_list *axes);
laned_layout lanes_lay_out(const lane_rules *rules, const axis_list *lanes, const axis_list *axes);
/* Those of `axes` that will last longest, and enough of them to leave little padding. */
axis_list lanes_from(const lane_rules *rules, const axis_list *axes);

typedef struct {
    axis_list favoured; /* wins a near tie */
    axis_list next;     /* those that the result's next step would like, */
    double stake;       /* and the entries that may have to be rearranged if it has others */
} lane_requests;

/* The lanes with which a x b -> out moves the least memory. */
axis_list lanes_choose(const lane_rules *rules, const laned_layout *a, const laned_layout *b,
                       const axis_list *out, const lane_requests *requests);

#endif
