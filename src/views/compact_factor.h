/* The operations of factor.h on a Potts factor and on a list of rows, which have no full table. */
#ifndef SETTLE_VIEWS_COMPACT_FACTOR_H
#define SETTLE_VIEWS_COMPACT_FACTOR_H

#include "views/reduced_graph.h"

void potts_message(const reduced_graph *reduced, uint32_t edge, const double *cavities,
                   bool maximise, double *out);
void potts_weigh(const reduced_graph *reduced, uint32_t factor, const double *cavities,
                 double *joint);
void potts_support(const reduced_graph *reduced, uint32_t factor, const bool *alive,
                   bool *supported);

void rows_join(const reduced_graph *reduced, uint32_t factor, const double *cavities,
               uint32_t except, double *joint);
void rows_project(const reduced_graph *reduced, uint32_t edge, const double *joint, bool maximise,
                  double *out);
void rows_support(const reduced_graph *reduced, uint32_t factor, const bool *alive,
                  bool *supported);
double rows_entry(const reduced_graph *reduced, size_t factor, const uint32_t *states);

#endif
