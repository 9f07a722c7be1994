/* How a running monitor is doing, for probes, for people and for Prometheus. */
#pragma once

#include "monitor/status.h"

/* Returns NULL if the monitor is alive and, with `readiness`, also ready. Otherwise it returns the
 * reason, as a static phrase that is safe to show without authentication. */
const char *health_obstacle(const MonitorStatus *status, bool readiness);

/* A new object with the columns of the `health` command. `zone` may be NULL. */
json_t *health_to_json(const MonitorStatus *status, GTimeZone *zone);

/* New text in Prometheus's format. */
char *health_metrics(Monitor *monitor);
