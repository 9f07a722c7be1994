/* Writes a watch's rows to the Redis stream PREFIX:stream:NAME. There is one entry for each hour,
 * and the millisecond part of its id is the start of that hour.
 *
 * A Redis stream can only grow at its end. New hours are appended, and the newest hour is revised
 * by adding `<ms>-<n+1>` and deleting `<ms>-<n>`. A change to an earlier hour marks the stream as
 * stale, and it is repaired later. If the stale tail is short, the repair rewinds the stream's last
 * id and writes the tail again. Otherwise it builds a new stream and renames it over the old
 * one. */
#pragma once

#include "sink/redis/writer.h"
#include "window/watch/rows.h"

typedef struct {
    char *key;
    int64_t stale_from; /* the first hour that may be wrong, or TIME_NO_END if none is */
    /* The two parts of the last entry's id. last_time is -1 if the stream is empty. */
    int64_t last_time;
    int64_t last_revision;
    size_t length; /* the number of entries when the stream was last compared in full */
    size_t dead;   /* an estimate of the deleted entries that Redis still stores */
} HourStream;

/* A new HourStream is stale from its first hour on. */
void hour_stream_init(HourStream *stream, const RedisWriter *writer, const char *name);
void hour_stream_clear(HourStream *stream);

/* Appends new hours, revises the newest and trims expired ones. If the changes cannot be made at
 * the ends of the stream, marks it as stale instead. Retention begins at the time `from`. */
bool hour_stream_update(HourStream *stream, RedisWriter *writer, const RowChanges *changes,
                        int64_t from, GError **error);

/* Queues the reads that hour_stream_repair needs. They produce STREAM_REPLIES replies. */
enum {
    STREAM_REPLIES = 2
};
void hour_stream_queue_reads(const HourStream *stream, RedisWriter *writer);

/* Makes the stream match `wanted`, the rows from `stale_from` on. If that takes a rebuild and
 * `wanted` is only a tail, marks the entire stream as stale, so that the next repair is given every
 * row. */
bool hour_stream_repair(HourStream *stream, RedisWriter *writer, redisReply *const *replies,
                        const Buffer *wanted, GError **error);
