/* How a running monitor is doing, for probes, for people and for Prometheus. */
#pragma once

#include "monitor/status.h"

/* NULL if it is alive, or with `readiness` if it is also ready. Otherwise a static phrase, which
 * anyone may be shown. */
const char *health_obstacle(const MonitorStatus *status, bool readiness);

/* A new object with the columns of the `health` command. `zone` may be NULL. */
json_t *health_to_json(const MonitorStatus *status, GTimeZone *zone);

/* New text in Prometheus's format. */
char *health_metrics(Monitor *monitor);
