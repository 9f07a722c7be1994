/* Writes a watch's rows to the Redis stream PREFIX:stream:NAME. There is one entry for each hour,
 * and the millisecond part of its id is the start of that hour.
 *
 * A Redis stream can only grow at its end. New hours are appended, and the newest hour is revised
 * by adding `<ms>-<n+1>` and deleting `<ms>-<n>`. That is always done at once. A change to an
 * earlier hour only marks the stream as stale from there. If the stale tail is short, reconciling
 * rewinds the stream's last id and writes the tail again. Otherwise the stream must be rebuilt
 * (rebuild.h). An update that both changes the last hours and adds days leaves all to reconciling.
 */
#pragma once

#include "sink/redis/writer.h"
#include "window/watch/rows.h"

/* A tail is rewritten in place only up to this length, because it must be done in one
 * transaction. */
enum {
    REWIND_ENTRIES_MAX = 2000
};

typedef struct {
    int64_t time; /* -1 stands for no entry */
    int64_t revision;
} EntryId;

/* These read an element of an XRANGE reply. A missing field reads as 0. */
EntryId stream_entry_id(const redisReply *entry);
int64_t stream_entry_number(const redisReply *entry, const char *field);

/* The number of entries that these rows, which have stories, take in a stream. */
size_t stream_count_entries(const WatchRow *rows, size_t count);

/* The end of a stream, to which entries are added. */
typedef struct {
    char *key;
    EntryId last;
    size_t dead; /* an estimate of the deleted entries that Redis still stores */
} StreamEnd;

/* Queues an entry for each row that has stories and is not from before 1970. A row of the hour of
 * `seen` gets a higher id than that, so that a reader who has seen that id is not left behind. */
bool stream_append(StreamEnd *end, RedisWriter *writer, const WatchRow *rows, size_t count,
                   EntryId seen, GError **error);

typedef struct {
    StreamEnd end;
    size_t length; /* the number of entries when the stream was last compared in full or rebuilt */
    /* The first hour that may be wrong among those of the last day, and among older ones. Each is
     * TIME_NO_END if none is. They are kept apart so that a recent hour never waits for an old. */
    int64_t recent_stale_from;
    int64_t old_stale_from;
    /* During a rebuild, the hours before `copied_until` have been copied, and `copy_stale_from` is
     * the first of them that has changed since. Otherwise copied_until is TIME_NO_START. */
    int64_t copied_until;
    int64_t copy_stale_from;
} HourStream;

void hour_stream_init(HourStream *stream, const RedisWriter *writer, const char *name);
void hour_stream_clear(HourStream *stream);

/* Notes that the entry of the hour `time` may be wrong. */
void hour_stream_mark_stale(HourStream *stream, int64_t time);

/* Whether deleted entries take so much memory that the stream should be rebuilt. */
bool hour_stream_is_bloated(const HourStream *stream);

/* Appends new hours, revises the newest and trims expired ones, and marks other changes as stale.
 * Retention begins at the time `from`. */
bool hour_stream_update(HourStream *stream, RedisWriter *writer, const RowChanges *changes,
                        int64_t from, GError **error);

/* Queues the deletion of the entries before the time `from`. It needs writer->can_rewind. */
void stream_queue_trim(const StreamEnd *end, RedisWriter *writer, int64_t from);

/* Queues the reads that hour_stream_reconcile needs for the tail from `recent_stale_from` on. They
 * produce STREAM_REPLIES replies. */
enum {
    STREAM_REPLIES = 2
};
void hour_stream_queue_reads(const HourStream *stream, RedisWriter *writer);

/* Makes that tail match `wanted`, its rows. If that cannot be done in place, it sets
 * `old_stale_from` to TIME_NO_START instead, which asks for a rebuild. */
bool hour_stream_reconcile(HourStream *stream, RedisWriter *writer, redisReply *const *replies,
                           const Buffer *wanted, GError **error);
