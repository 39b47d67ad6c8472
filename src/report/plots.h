/* A report's plots. Each is added to the page, and saved in plots/. */
#ifndef SETTLE_REPORT_PLOTS_H
#define SETTLE_REPORT_PLOTS_H

#include "report/page.h"
#include "report/svg.h"

/* plots.c: each measure against each swept key. */
bool report_sweeps(report *page);
/* error_rates.c: a code's error rates against the noise. */
bool report_error_rates(report *page);
/* traces.c: progress by iteration and by time. */
bool report_traces(report *page);

/* A plot with no point is left out. */
bool plot_publish(report *page, const plot *figure, const char *name);
/* A group's name in a legend, without the label if all runs have the same. */
const char *legend_name(report *page, const run_group *group, const char *except);
/* "3 seeds", or "2 to 3 seeds"; NULL if each group has one run. */
const char *seeds_text(report *page);
const char *interval_caption(report *page);

#endif
