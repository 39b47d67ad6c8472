/* report.html, one file with no outside links, and its plots as plots/<name>.svg. */
#ifndef SETTLE_REPORT_REPORT_H
#define SETTLE_REPORT_REPORT_H

#include "io/json.h"

/* From the tree of result.json, and the runs' files in `directory`. */
bool report_write(const cJSON *summary, size_t expected_runs, const char *directory,
                  settle_error *error);

#endif
