/* Deletes removed watches and expired hours in a way that works while Redis is over its maxmemory.
 * Every function sends its own commands, so no transaction may be open. */
#pragma once

#include "sink/redis/ownership.h"
#include "sink/redis/writer.h"

/* Deletes the keys of the watches in `names`, which ends with NULL. */
bool removal_delete_watches(RedisWriter *writer, const char *const *names, GError **error);

/* Deletes the scratch keys of rebuilds that were cut short. */
bool removal_delete_half_built(RedisWriter *writer, GError **error);

/* Deletes the published watches that are not in `listed`, an array of Watch. It leaves those that
 * ownership_may_delete protects, and logs that. */
bool removal_delete_unlisted(RedisWriter *writer, const Ownership *ownership,
                             const GPtrArray *listed, GError **error);

/* Deletes the watch's rows from before the time `from`, in both its hash and its stream. */
bool removal_delete_expired(RedisWriter *writer, const char *name, int64_t from, GError **error);
