/* Maintenance as a request and a report in JSON, so that a cluster can hand it to each shard.
 *
 *     {"chore": "compact"}    {"chore": "prune", "before": MILLISECONDS}
 *     {"chore": "backup", "target": PATH} */
#pragma once

#include "index/store/store.h"

/* A new object of the members of the report in maintenance.h. */
json_t *store_do_chore(Store *store, const json_t *request, GError **error);

/* Adds one shard's report to those of the others. */
void chore_report_add(json_t *sum, json_t *report);
