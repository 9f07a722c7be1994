#include "index/query/volumes.h"

#include "index/query/remote/fan_out.h"
#include "index/query/support/context_internal.h"

void volumes_clear(Volumes *volumes)
{
    g_clear_pointer(&volumes->months, g_array_unref);
    g_clear_pointer(&volumes->days, g_array_unref);
}

bool volumes_measure(QueryContext *context, const Snapshot *snapshot, Volumes *volumes,
                     GError **error)
{
    Shards *shards = snapshot_shards(snapshot);
    if (shards)
        fan_out_measure_volumes(shards, context, volumes);
    else
        *volumes = (Volumes){volume_by_month(snapshot), volume_by_day(snapshot, &context->failure)};
    return query_context_finish(context, error);
}
