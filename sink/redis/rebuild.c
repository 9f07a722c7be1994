#include "sink/redis/rebuild.h"

void rebuild_begin(Rebuild *rebuild, HourStream *stream, RedisWriter *writer, const char *kind)
{
    *rebuild = (Rebuild){.stream = stream,
                         .copy = {.key = writer_key(writer, kind, NULL), .last = {.time = -1}}};
    stream->copied_until = 0;
    stream->copy_stale_from = TIME_NO_END;
    LINK_QUEUE(writer_transaction(writer), "UNLINK", rebuild->copy.key);
}

void rebuild_clear(Rebuild *rebuild)
{
    if (rebuild->stream)
        rebuild->stream->copied_until = TIME_NO_START;
    g_free(rebuild->copy.key);
    *rebuild = (Rebuild){0};
}

bool rebuild_copy(Rebuild *rebuild, RedisWriter *writer, const WatchRow *rows, size_t count,
                  GError **error)
{
    if (count)
        rebuild->stream->copied_until = rows[count - 1].time + HOUR_MS;
    rebuild->length += count;
    return stream_append(&rebuild->copy, writer, rows, count, rebuild->stream->end.last, error);
}

/* Reads the old stream's consumer groups. An error reply means that there is no such stream. */
static GPtrArray *read_groups(const HourStream *stream, RedisWriter *writer, GError **error)
{
    if (!writer_commit_if_open(writer, error))
        return NULL;
    LINK_QUEUE(writer->link, "XINFO", "GROUPS", stream->end.key);
    return link_exchange(writer->link, error);
}

bool rebuild_finish(Rebuild *rebuild, RedisWriter *writer, const Buffer *rows, int64_t from,
                    GError **error)
{
    HourStream *stream = rebuild->stream;
    const char *scratch = rebuild->copy.key;
    g_autoptr(GPtrArray) replies = NULL;
    if (rebuild_copy(rebuild, writer, BUFFER_ITEMS(rows, WatchRow), BUFFER_COUNT(rows, WatchRow),
                     error))
        replies = read_groups(stream, writer, error);
    if (!replies)
        return false;
    const redisReply *groups = replies->pdata[0];
    Link *link = writer_transaction(writer);
    for (size_t i = 0; i < reply_count(groups); i++)
        LINK_QUEUE(link, "XGROUP", "CREATE", scratch, reply_field(groups->element[i], "name"),
                   reply_field(groups->element[i], "last-delivered-id"), "MKSTREAM");
    LINK_QUEUE(link, "UNLINK", stream->end.key);
    if (rebuild->copy.last.time >= 0 || reply_count(groups))
        LINK_QUEUE(link, "RENAME", scratch, stream->end.key);

    stream->end.last = rebuild->copy.last;
    stream->end.dead = 0;
    stream->length = rebuild->length;
    stream->recent_stale_from = stream->old_stale_from = TIME_NO_END;
    rebuild_clear(rebuild);
    if (stream->copy_stale_from != TIME_NO_END)
        hour_stream_mark_stale(stream, stream->copy_stale_from);
    if (from > 0 && writer->can_rewind)
        stream_queue_trim(&stream->end, writer, from);
    return true;
}
