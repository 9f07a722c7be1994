#include "sink/redis/owner_record.h"

/* The fields in the order in which owner_record_read asks for them. */
enum {
    FIELD_ID,
    FIELD_TOPICS,
    FIELD_BROKERS,
    FIELD_TAKEN_OVER,
    FIELD_DIRECTORY,
};

static char *directory_field(const char *directory_id)
{
    return g_strconcat("directory:", directory_id, NULL);
}

char *owner_record_watch_field(const char *name)
{
    return g_strconcat("watch:", name, NULL);
}

void owner_record_queue_watch_read(RedisWriter *writer, const char *name)
{
    g_autofree char *field = owner_record_watch_field(name);
    LINK_QUEUE(writer->link, "HGET", writer->owner_key, field);
}

void owner_record_clear(OwnerRecord *record)
{
    g_free(record->id);
    g_free(record->topics);
    g_free(record->brokers);
}

bool owner_record_read(OwnerRecord *record, RedisWriter *writer, const char *directory_id,
                       GError **error)
{
    g_autofree char *directory = directory_field(directory_id);
    LINK_QUEUE(writer->link, "HMGET", writer->owner_key, "id", "topics", "brokers", "taken_over",
               directory);
    LINK_QUEUE(writer->link, "EXISTS", writer->watches_key);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (!replies)
        return false;
    const redisReply *fields = replies->pdata[0];
    *record = (OwnerRecord){
        .id = g_strdup(reply_text(reply_element(fields, FIELD_ID))),
        .topics = g_strdup(reply_text(reply_element(fields, FIELD_TOPICS))),
        .brokers = g_strdup(reply_text(reply_element(fields, FIELD_BROKERS))),
        .was_taken_over = *reply_text(reply_element(fields, FIELD_TAKEN_OVER)),
        .lists_directory = *reply_text(reply_element(fields, FIELD_DIRECTORY)),
        .has_watches = reply_integer(replies->pdata[1]) > 0,
    };
    return true;
}

void owner_record_queue_reset(RedisWriter *writer, bool taken_over)
{
    LINK_QUEUE(writer_transaction(writer), "UNLINK", writer->owner_key);
    if (taken_over)
        LINK_QUEUE(writer->link, "HSET", writer->owner_key, "taken_over", "1");
}

void owner_record_queue_join(RedisWriter *writer, const char *directory_id, const char *topics,
                             const char *brokers)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *directory = directory_field(directory_id);
    Link *link = writer_transaction(writer);
    LINK_QUEUE(link, "HSETNX", writer->owner_key, "id", id);
    LINK_QUEUE(link, "HSET", writer->owner_key, directory, writer->publisher);
    if (topics)
        LINK_QUEUE(link, "HSET", writer->owner_key, "topics", topics, "brokers", brokers);
}
