/* Chooses the stories that `remove` takes out: those that a search would list. Over n-grams those
 * are rows, of any number of words. */
#pragma once

#include "index/query/context.h"
#include "index/query/query.h"
#include "index/store/remove.h"

/* How many stories of the snapshot the selection would remove. */
bool removal_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                   uint64_t *stories, GError **error);

/* A selection as text, so that a cluster can hand it to each of its shards. */
typedef struct {
    const char *query;
    const char *where; /* empty for none */
    TimeRange range;
    bool withdrawals; /* as in Removal */
} RemovalRequest;

/* Parses the request, and runs store_remove_stories. `directory` has the lexicons. */
bool removal_run(Store *store, const char *directory, const RemovalRequest *request,
                 RemovalReport *report, GError **error);
