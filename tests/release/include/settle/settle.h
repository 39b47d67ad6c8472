/* settle: belief propagation and the competitive layer model, on any OpenCL device.
 * The library never prints and never exits. Separate handles may be used on separate threads. */
#ifndef SETTLE_SETTLE_H
#define SETTLE_SETTLE_H

#include "settle/experiment.h"
#include "settle/solver.h"
#include "settle/tuning.h"

#ifdef __cplusplus
extern "C" {
#endif

SETTLE_API const char *settle_version(void);

#ifdef __cplusplus
}
#endif
#endif
