/* The stories behind a spike. */
#pragma once

#include "window/alert/alert.h"

/* Whether the selection's hits come from `needed` sources; or are that many stories, if there were
 * fewer sources under its `where` in the week up to its end. */
bool evidence_is_broad(QueryContext *query_context, const Snapshot *snapshot,
                       const Selection *selection, int needed, bool *broad, GError **error);

/* Fills in the alert's sources and leading stories: the most relevant, each title once. */
bool evidence_gather(QueryContext *query_context, const Snapshot *snapshot,
                     const Selection *selection, Alert *alert, GError **error);
