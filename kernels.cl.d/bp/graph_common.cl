/* What the general engine's kernels know of a variable or a bundle when they are compiled. */
/* Interface 6 */
#include "bp_common.cl"
#include "graph_shared.h"
#include "log_sum.cl"

#if BINARY
#define STATES_OF(v) 2
#else
#define STATES_OF(v) (v).states
#endif

/* A CPU has blocks of several variables only in a BINARY model. */
#define STRIDE_OF(v) (GROUP == 1 && !BINARY ? 1u : (uint)(v).stride)

#define VALUES_OF(v) (RATIOS ? 1 : STATES_OF(v)) /* floats of a message */

/* The parts of a variable's history, which `auto` keeps. A signature is one number that moves when
 * its belief does. */
#define LEVEL s0
#define SIGNATURE s1
#define WINDOW_START s2
#define PATH s3

INLINE float4 fresh_history(float signature) {
    float4 fresh = 0;
    fresh.SIGNATURE = fresh.WINDOW_START = signature;
    return fresh;
}

INLINE float4 longer_history(float4 past, float signature) {
    past.PATH += fabs(signature - past.SIGNATURE);
    past.SIGNATURE = signature;
    return past;
}
