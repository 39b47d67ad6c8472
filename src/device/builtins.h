/* Declares the built-in functions of OpenCL C that settle's own kernels use, for a compiler that
 * has been kept from reading its header of them all. */
#ifndef SETTLE_DEVICE_BUILTINS_H
#define SETTLE_DEVICE_BUILTINS_H

#include "base/text.h"

/* Each has all its overloads but those for doubles, so a call means what it would by the header. */
void builtins_declare(text *out, const char *source);

#endif
