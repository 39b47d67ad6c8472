/* Sum-product BP as a circuit, for many cases of a small model. A sweep visits the factors in turn,
 * outward or inward, and each sends all its messages. */
#ifndef SETTLE_SOLVERS_BP_CASE_CIRCUIT_H
#define SETTLE_SOLVERS_BP_CASE_CIRCUIT_H

#include "solvers/circuit/circuit.h"

/* A circuit_writer, whose method is a bp_settings. Only plain sweeps fit. */
bool write_sweeps(void *settings, const case_pattern *pattern, circuit *out, bool *fits,
                  monitor *watch, settle_error *error);

#endif
