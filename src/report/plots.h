/* The report's plots: traces, error rates, and results against each swept key. */
#ifndef SETTLE_REPORT_PLOTS_H
#define SETTLE_REPORT_PLOTS_H

#include "report/page.h"

bool report_plots(report *page);

#endif
