/* Sends a step of a query to every shard of a sharded snapshot, and adds up their replies. A
 * failure goes to the query context. */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/match/fields.h"
#include "index/query/volumes.h"
#include "index/store/shards.h"

/* Works as aggregation_collect_all does. It fails if the collector has no codec (codec.h). */
void fan_out_collect(const Aggregation *aggregation, QueryContext *context, void *partial);

/* Works as field_search_snapshot does. */
void fan_out_search_field(Shards *shards, QueryContext *context, FieldSearch *search);

/* Fills zeroed `volumes`, as volumes_measure does. */
void fan_out_measure_volumes(Shards *shards, QueryContext *context, Volumes *volumes);
