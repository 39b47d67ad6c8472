/* report.html, one file with no outside links, and its plots as plots/<name>.svg. */
#ifndef SETTLE_REPORT_REPORT_H
#define SETTLE_REPORT_REPORT_H

#include "base/dictionary.h"
#include "io/json.h"

/* From the tree of result.json, and the runs' files in `directory`. */
bool report_write(const cJSON *summary, size_t expected_runs, const char *directory,
                  settle_error *error);

/* What the report's two files share. A group is the repeats of one run at one point of a sweep. */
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
extern const measure measures[];

typedef struct {
    double mean, deviation; /* NaN, and 0, if no run of the group has the number */
} spread;

spread group_spread(const run_group *group, const char *field);
/* "label, key=value", for each swept key but `except`. */
const char *run_name(report *page, const cJSON *record, const char *except);
const char *value_text(report *page, const cJSON *value);

/* report_plots.c */
bool report_plots(report *page);

#endif
