/* A watch's stream: one entry an hour, with the hour's start as the time of its id.
 *
 * A stream only grows at its end. New hours are added, and the newest is revised by adding
 * `<ms>-<n+1>` and deleting `<ms>-<n>`. A change to an earlier hour only marks the stream stale, to
 * be repaired when there is time: by rewinding its last id and writing the tail again if that is
 * short, or else by building a new stream and renaming it. */
#pragma once

#include "sink/redis/writer.h"
#include "window/watch/rows.h"

typedef struct {
    char *key;
    int64_t stale_from; /* TIME_NO_END if it is right */
    int64_t last_time;  /* the id of its last entry; the time is -1 if there is none */
    int64_t last_revision;
    size_t length; /* when it was last read or built whole */
    size_t dead;   /* deleted entries that Redis still stores, roughly */
} HourStream;

/* It begins wholly stale. */
void hour_stream_init(HourStream *stream, const Writer *writer, const char *name);
void hour_stream_clear(HourStream *stream);

/* Applies what can be done at the stream's ends, or marks it stale. Retention begins at `from`. */
bool hour_stream_update(HourStream *stream, Writer *writer, const RowChanges *changes, int64_t from,
                        GError **error);

/* Queues the reads whose STREAM_REPLIES replies hour_stream_repair needs. */
enum {
    STREAM_REPLIES = 2
};
void hour_stream_ask(const HourStream *stream, Writer *writer);

/* `wanted` has the rows from `stale_from` on. If they do not suffice, it becomes wholly stale. */
bool hour_stream_repair(HourStream *stream, Writer *writer, redisReply *const *replies,
                        const Buffer *wanted, GError **error);
