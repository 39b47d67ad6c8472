/* The files of the UAI competitions: models, evidence and results. */
#ifndef SETTLE_IO_UAI_H
#define SETTLE_IO_UAI_H

#include "base/text.h"
#include "base/warnings.h"
#include "model/factor_graph.h"

/* A file named .LG holds the natural logs of the potentials. */
bool uai_read(const char *path, factor_graph *graph, pool *owner, warning_list *warnings,
              settle_error *error);
/* With beta applied, and the unaries and evidence as further factors. */
bool uai_write(const factor_graph *graph, double beta, text *out, settle_error *error);

typedef struct {
    size_t samples;       /* at least one */
    size_t *first;        /* samples + 1 offsets into pairs */
    uint32_t (*pairs)[2]; /* variable, state */
    bool blank;           /* the file has not even a count */
} evidence;

/* `labels` are the numbers by which the file knows the variables, ascending; NULL for 0, 1, ... */
bool evidence_read(const char *path, const factor_graph *graph, const uint32_t *labels,
                   evidence *out, pool *owner, settle_error *error);
/* Soft evidence: a count, then `variable cardinality likelihood ...`. Adds their logs to the
 * unaries. */
bool likelihoods_read(const char *path, factor_graph *graph, const uint32_t *labels,
                      settle_error *error);
/* A .MAR file, by state. */
bool marginals_read(const char *path, const factor_graph *graph, double *out, settle_error *error);

#endif
