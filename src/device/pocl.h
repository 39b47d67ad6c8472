/* Spares PoCL 3 about half of the time that it would take over a program.
 *
 * It gives each kernel two launchers, inlines the kernel into both, and then optimises and compiles
 * all three copies. It ignores `noinline` there. But LLVM never inlines a function that calls one
 * which may return twice, so each kernel is made to begin with such a call, which does nothing.
 *
 * It also parses a header of all built-in functions for each program, of which ours need few.
 *
 * Threads would gain nothing: it compiles under one lock, even in separate contexts. */
#ifndef SETTLE_DEVICE_POCL_H
#define SETTLE_DEVICE_POCL_H

#include "base/text.h"
#include "settle/device.h"

/* The guard of that header. The source must then declare what it uses; see builtins.h. */
#define WITHOUT_HEADER " -D_OPENCL_H_"

bool is_pocl_3(const settle_device_info *device);
/* PoCL takes half a second to read its library of those functions, and a tenth to free it with its
 * last context. So the first context to compile is kept for as long as the process lasts. */
void pocl_keep_library(const settle_device *device);
/* Appends a joined source, with that call in each kernel. */
void pocl_add_source(text *out, const text *source);

#endif
