/* Rows in Redis that a monitor keeps although it cannot count them itself. A standby that started
 * after Kafka had deleted old stories keeps the previous publisher's rows for those hours. Any
 * monitor keeps the rows for the hours of a segment that is now damaged.
 *
 * `inherited` is an array of WatchRow, oldest first. Each is published in place of the engine's row
 * for the same hour, as long as the engine's has the lower total. */
#pragma once

#include "sink/redis/link.h"
#include "window/watch/rows.h"

/* Fills an empty `inherited` from `held`, the contents of the watch's hash, and `own`, all of the
 * engine's rows. It stays empty unless the engine lacks history. Retention begins at `from`. */
void inherited_find(Buffer *inherited, const redisReply *held, const Buffer *own, int64_t from);

/* Adds the rows of `held` whose hours are in `lost`, an array of LostHours, from `from` on. */
void inherited_add_lost(Buffer *inherited, const redisReply *held, const Buffer *lost,
                        int64_t from);

/* Merges the inherited rows from the time `from` on into `rows`, and keeps the first `limit`. */
void inherited_merge(const Buffer *inherited, int64_t from, size_t limit, Buffer *rows);

/* Puts inherited rows in the place of changed ones, and expires those before the time `from`. */
void inherited_adjust_changes(Buffer *inherited, int64_t from, RowChanges *changes);
