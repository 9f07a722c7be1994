/* How much a snapshot holds by month and by day. Unlike index/store/volume.h, it also takes a
 * sharded snapshot. */
#pragma once

#include "index/query/context.h"
#include "index/store/volume.h"

/* Zero it to begin. The arrays are those of volume_by_month and volume_by_day. */
typedef struct {
    GArray *months;
    GArray *days;
} Volumes;

void volumes_clear(Volumes *volumes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Volumes, volumes_clear)

bool volumes_measure(QueryContext *context, const Snapshot *snapshot, Volumes *volumes,
                     GError **error);
