/* Checking, compiling and tuning the kernels on a device that has no solver at the time. */
#ifndef SETTLE_TUNING_H
#define SETTLE_TUNING_H

#include "settle/device.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gets one line of a report, with no line end. Returning false stops the work. */
typedef bool (*settle_line_callback)(void *context, const char *line);

/* Runs every kernel and compares it with the host. A disagreement is SETTLE_ERROR_DEVICE. */
SETTLE_API bool settle_selftest(settle_device *device, settle_line_callback say, void *context,
                                settle_error *error);

/* Fills the cache with the kernels that each solver takes by default. Those of a K-state grid
 * depend on K; for them, run an experiment with the flag "compile". */
SETTLE_API bool settle_compile(settle_device *device, settle_line_callback say, void *context,
                               settle_error *error);

/* Measures the shapes of the kernels, keeps the fastest, and saves them as a profile: at `path`,
 * or if that is NULL, where settle_device_open() will find it. */
SETTLE_API bool settle_tune(settle_device *device, const char *path, settle_line_callback say,
                            void *context, settle_error *error);
SETTLE_API bool settle_device_use_profile(settle_device *device, const char *path,
                                          settle_error *error);

#ifdef __cplusplus
}
#endif
#endif
