/* A report while it is written: its runs in groups, and what its tables and plots both say of them.
 */
#ifndef SETTLE_REPORT_PAGE_H
#define SETTLE_REPORT_PAGE_H

#include "io/json.h"

/* A group is the repeats of one run at one point of a sweep. */
typedef struct {
    const char *name;
    const cJSON *first; /* its records follow one another */
    size_t count;
} run_group;

typedef struct {
    pool memory;
    const char *directory;
    const cJSON *sweep;
    run_group *groups;
    size_t group_count;
    text html;
    settle_error *error;
} report;

typedef struct {
    const char *field, *title;
} measure;

/* The numbers worth a column or a plot; ends with a NULL field. */
enum { MOST_MEASURES = 32 };
extern const measure measures[MOST_MEASURES];

typedef struct {
    double mean, deviation; /* NaN, and 0, if no run of the group has the number */
} spread;

spread group_spread(const run_group *group, const char *field);
/* "label, key=value", for each swept key but `except`. */
const char *run_name(report *page, const cJSON *record, const char *except);
const char *value_text(report *page, const cJSON *value);

#endif
