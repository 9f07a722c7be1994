/* Replaces a watch's stream by one that is built under a scratch key. The old stream goes on taking
 * new hours until the new one is renamed over it. The new one has the same consumer groups, each
 * at the same position. */
#pragma once

#include "sink/redis/stream.h"

/* The scratch keys. A stream that is first compared may be rebuilt in the middle of another's
 * gradual rebuild, so there are two. */
#define REBUILD_AT_ONCE_KEY "rebuild"
#define REBUILD_GRADUALLY_KEY "rebuild-gradual"

typedef struct {
    HourStream *stream; /* NULL unless a rebuild is under way */
    StreamEnd copy;
    size_t length;
} Rebuild;

/* Begins with a zeroed or finished Rebuild. `kind` is one of the scratch keys. */
void rebuild_begin(Rebuild *rebuild, HourStream *stream, RedisWriter *writer, const char *kind);

/* Copies the rows that come next, which are those from stream->copied_until on. */
bool rebuild_copy(Rebuild *rebuild, RedisWriter *writer, const WatchRow *rows, size_t count,
                  GError **error);

/* Copies all the remaining rows, and puts the new stream in place. Retention begins at `from`. */
bool rebuild_finish(Rebuild *rebuild, RedisWriter *writer, const Buffer *rows, int64_t from,
                    GError **error);

/* Ends the rebuild, if one is under way. The stream is as stale as it was before. */
void rebuild_clear(Rebuild *rebuild);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rebuild, rebuild_clear)
