/* Building a CheckReport: what check.c and repair.c share. */
#pragma once

#include "index/store/check.h"
#include "index/store/manifest.h"

CheckReport *check_report_new(void);

/* Takes `failure`. If it is damage, it is added to the report. Otherwise it is passed on in
 * `error`, and the result is false. `summary` is NULL unless the file is a listed segment. */
bool check_report_add(CheckReport *report, const char *path, const SegmentSummary *summary,
                      GError *failure, GError **error);
