/* Kernel files are found at run time, as docs/devices.md says. `overrides` is a directory whose
 * files replace ours by name, or NULL. */
#ifndef SETTLE_DEVICE_SOURCE_H
#define SETTLE_DEVICE_SOURCE_H

#include "base/files.h"
#include "base/warnings.h"

/* Joins kernel files, with #line marks. */
bool source_join(text *out, const char *const *files, const char *overrides, settle_error *error);

bool is_kernel_file(const char *name);
/* Where a file is looked for before it is taken from ours. */
name_list kernel_override_directories(pool *owner, const char *overrides);
/* Warns of files there that replace nothing, except the one at `also_used`, which may be NULL. */
void kernel_overrides_check(const char *overrides, const char *also_used, warning_list *warnings);

#endif
