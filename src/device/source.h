/* Where kernel files lie. They are found at run time, as docs/devices.md says. */
#ifndef SETTLE_DEVICE_SOURCE_H
#define SETTLE_DEVICE_SOURCE_H

#include "base/files.h"

/* The path of a file that is installed with our kernels. */
const char *shipped_file(pool *owner, const char *name, settle_error *error);
/* Adds the paths of our own kernel files. */
void kernels_add_shipped(name_list *paths, pool *owner);
/* Those of a user's directory. */
void kernels_add(name_list *paths, pool *owner, const char *directory);
/* The directories of SETTLE_KERNEL_PATH. */
name_list kernel_path(pool *owner);

#endif
