#ifndef SETTLE_TUNING_BORDER_CHECK_H
#define SETTLE_TUNING_BORDER_CHECK_H

#include "device/device.h"

/* For the self-test: sends a border to a rank that only sends it back, and counts the words that
 * end up wrong. */
bool check_border(settle_device *device, double *wrong, settle_error *error);

#endif
