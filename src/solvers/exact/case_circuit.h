/* Exact inference as a circuit: the products of a contraction up its tree, and then down to the
 * leaves whose marginals are wanted. */
#ifndef SETTLE_SOLVERS_EXACT_CASE_CIRCUIT_H
#define SETTLE_SOLVERS_EXACT_CASE_CIRCUIT_H

#include "solvers/circuit/circuit.h"

/* A circuit_writer, whose method is a contractor: it keeps to that one's limits. */
bool write_contraction(void *limits, const case_pattern *pattern, circuit *out, bool *fits,
                       monitor *watch, settle_error *error);

#endif
