/* How a decoder's checks make their messages, and in what units. */
#ifndef SETTLE_SOLVERS_CODES_RULE_H
#define SETTLE_SOLVERS_CODES_RULE_H

#include "base/options.h"
#include "model/codes/code.h"

typedef struct {
    bool min_sum;
    bool three_least;    /* its correction comes from a check's three least sizes */
    float scale, offset; /* as min_sum.cl takes them */
    uint32_t soft_bytes;
    float unit;    /* the soft value of an LLR of 1 */
    bool rescales; /* each frame is first brought to the scale that the rule is made for */
} check_rule;

check_rule check_rule_for(const code_model *code, const settle_options *options);

/* The bits less the rank of the checks, or near it, found with no elimination. */
uint32_t rough_dimension(const code_model *code);

#endif
