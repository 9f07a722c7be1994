/* Finds the alerts that a query would have raised in the past, by the same code as live alerts. */
#pragma once

#include "window/alert/alert.h"
#include "window/alert/alerting.h"
#include "window/alert/sensitivity.h"

/* Returns a new array of the alerts that `rules`, a set of AlertRule, would have fired within the
 * selection's range. Those of one rule are oldest first. Stories before the range still serve as
 * the baseline. */
GPtrArray *spikes_find(QueryContext *query_context, const Snapshot *snapshot,
                       const Selection *selection, unsigned rules, Sensitivity sensitivity,
                       GError **error);
