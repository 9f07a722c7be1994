/* Building a CheckReport: what check.c and repair.c share. */
#pragma once

#include "index/store/check.h"
#include "index/store/manifest.h"

CheckReport *check_report_new(void);

/* Adds `failure`, which it takes, if it is damage; any other it passes on, and returns false.
 * `summary` is NULL unless the file is a listed segment. */
bool check_report_add(CheckReport *report, const char *path, const SegmentSummary *summary,
                      GError *failure, GError **error);
