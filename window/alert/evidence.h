/* Examines the stories behind a spike: how many sources they come from, and which ones to show. */
#pragma once

#include "window/alert/alert.h"

/* Sets `*enough` if the selection's hits come from at least `needed` sources. If all the stories
 * under its `where` in the week up to its end have fewer sources than that, `needed` matching
 * stories suffice instead. */
bool evidence_has_enough_sources(QueryContext *query_context, const Snapshot *snapshot,
                                 const Selection *selection, int needed, bool *enough,
                                 GError **error);

/* Fills in the alert's number of sources, and its most relevant stories with distinct titles. */
bool evidence_gather(QueryContext *query_context, const Snapshot *snapshot,
                     const Selection *selection, Alert *alert, GError **error);
