/* The answers that runs gave by name, from the tables that they saved. */
#ifndef SETTLE_REPORT_ANSWERS_H
#define SETTLE_REPORT_ANSWERS_H

#include "report/page.h"

bool report_answers(report *page);

#endif
