#ifndef SETTLE_API_FINISH_H
#define SETTLE_API_FINISH_H

#include "solve/inquiry.h"

/* Takes a restored result the rest of the way to its user: it is cut down to what was asked, and
 * gets the model if that is wanted, and whatever the model's problem makes of it. */
bool finish_result(const inquiry *posed, settle_result *result, settle_error *error);

#endif
