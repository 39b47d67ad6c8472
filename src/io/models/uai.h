/* The files of the UAI competitions: models, evidence and results. */
#ifndef SETTLE_IO_MODELS_UAI_H
#define SETTLE_IO_MODELS_UAI_H

#include "io/text/text_file.h"
#include "model/question.h"

/* A file named .LG holds the natural logs of the potentials. */
bool uai_read(text_source source, factor_graph *graph, pool *owner, warning_list *warnings,
              settle_error *error);
/* With beta applied, and the unaries and evidence as further factors. */
bool uai_write(const factor_graph *graph, double beta, text *out, settle_error *error);

bool evidence_read(text_source source, const factor_graph *graph, sample_list *out, pool *owner,
                   warning_list *warnings, settle_error *error);
/* A count, and then that many variables. */
bool query_file_read(text_source source, const factor_graph *graph, variable_set *out, pool *owner,
                     settle_error *error);
/* Soft evidence: a count, then `variable cardinality likelihood ...`. Adds their logs to the
 * unaries. */
bool likelihoods_read(text_source source, factor_graph *graph, settle_error *error);
/* A .MAR file, by state. */
bool marginals_read(text_source source, const factor_graph *graph, double *out,
                    settle_error *error);

#endif
