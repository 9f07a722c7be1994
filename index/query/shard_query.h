/* The part of a query that runs on a shard's owner. index/store/shards.h sends it there. */
#pragma once

#include "index/query/tally.h"

/* Appends the reply of one shard, whose stories are the ordinary `snapshot`. Fails as the query
 * does, or with ERROR_FAILED if the request is malformed. */
bool shard_query_serve(QueryContext *context, const Snapshot *snapshot, Slice request,
                       Buffer *reply, GError **error);
