/* Kernel files are found at run time, as docs/devices.md says. `overrides` is a directory whose
 * files replace ours by name, or NULL. */
#ifndef SETTLE_DEVICE_SOURCE_H
#define SETTLE_DEVICE_SOURCE_H

#include "base/files.h"
#include "base/options.h"
#include "base/warnings.h"

/* Joins kernel files, with #line marks. An override that was written for another version of a file
 * is joined all the same, so that the compiler can have its say, and `misfit` tells of it. */
bool source_join(text *out, const char *const *files, const char *overrides, settle_error *misfit,
                 settle_error *error);

/* The path of a file that is installed with our kernels. */
const char *shipped_file(pool *owner, const char *name, settle_error *error);

/* The paths of all files that are taken before ours, the first of a name first. */
name_list kernel_overrides(pool *owner, const char *overrides);
bool source_is_replaced(const char *name, const char *overrides);
/* Warns of files in a solver's `kernels` that replace nothing, and that no other key names. */
void kernel_overrides_check(const settle_options *solver, warning_list *warnings);

#endif
