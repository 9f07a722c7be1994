/* Finds the alerts that a query would have raised in the past, by the same rule as live alerts. */
#pragma once

#include "window/alert/alert.h"
#include "window/alert/sensitivity.h"

/* A new array of Alert, oldest first, for the hours that start in the selection's range. Stories
 * before the range still serve as the baseline. */
GPtrArray *spikes_find(QueryContext *query_context, const Snapshot *snapshot,
                       const Selection *selection, Sensitivity sensitivity, GError **error);
