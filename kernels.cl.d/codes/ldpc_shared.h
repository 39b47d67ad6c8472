/* What the host and ldpc.cl share. Both compile this file, so a change here does need a rebuild. */
#ifndef SETTLE_LDPC_SHARED_H
#define SETTLE_LDPC_SHARED_H

/* A block of frames. */
typedef struct {
    unsigned bits, checks, edges, widest;
    unsigned frames, first_frame;
    unsigned error_limit; /* hand out no more frames once this many have failed */
    unsigned max_iterations;
    unsigned key; /* of the noise */
    float sigma;  /* of the noise; 0 to decode given LLRs */
    float beta;   /* multiplies simulated LLRs */
    float scale;  /* of min-sum messages */
} ldpc_job;

typedef struct {
    unsigned handed_out, finished, failed;
} ldpc_counts;

typedef struct {
    unsigned iterations;
    unsigned ones;   /* bits not decided as 0: errors, when the zero codeword was sent */
    unsigned status; /* one of the next */
} ldpc_outcome;
enum { FRAME_PENDING, FRAME_CODEWORD, FRAME_GAVE_UP };

#endif
