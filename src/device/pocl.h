/* Halves the time that PoCL takes over a kernel.
 *
 * It gives each kernel two launchers, inlines the kernel into both, and then optimises and compiles
 * all three copies. It ignores `noinline` there. But LLVM never inlines a function that calls one
 * which may return twice, so each kernel is made to begin with such a call, which does nothing. */
#ifndef SETTLE_DEVICE_POCL_H
#define SETTLE_DEVICE_POCL_H

#include "base/text.h"
#include "settle/device.h"

/* The joined source as that device's driver should get it. A failure shows in its pool. */
text pocl_source(const settle_device_info *device, const text *source);

#endif
