/* The alerts that a query would have raised, by the rule that raises them live. */
#pragma once

#include "window/alert/alert.h"

typedef struct {
    double surprise; /* -log10 of the binomial p must exceed this */
    double factor;   /* hits must be at least this many times the expected count */
    int sources;     /* from at least this many sources */
} Sensitivity;

#define SENSITIVITY_NORMAL ((Sensitivity){.surprise = 3, .factor = 2, .sources = 3})

/* A value of --sensitivity: `low`, `normal` (also for NULL), `high`, or a positive number, of which
 * those are 0.5, 1 and 2. Fails with ERROR_USAGE. */
bool sensitivity_parse(const char *text, Sensitivity *sensitivity, GError **error);

/* A new array of Alert, oldest first, for the hours that start in the selection's range. Stories
 * before the range still serve as the baseline. */
GPtrArray *spikes_find(QueryContext *query_context, const Snapshot *snapshot,
                       const Selection *selection, Sensitivity sensitivity, GError **error);
