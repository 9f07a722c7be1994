#include "sink/redis/claim.h"

/* The fields in the order in which claim_read asks for them. */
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

char *claim_watch_field(const char *name)
{
    return g_strconcat("watch:", name, NULL);
}

void claim_clear(Claim *claim)
{
    g_free(claim->id);
    g_free(claim->topics);
    g_free(claim->brokers);
}

bool claim_read(Claim *claim, RedisWriter *writer, const char *directory_id, GError **error)
{
    g_autofree char *directory = directory_field(directory_id);
    LINK_QUEUE(writer->link, "HMGET", writer->claim_key, "id", "topics", "brokers", "taken_over",
               directory);
    LINK_QUEUE(writer->link, "EXISTS", writer->watches_key);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (!replies)
        return false;
    const redisReply *fields = replies->pdata[0];
    *claim = (Claim){
        .id = g_strdup(reply_text(reply_element(fields, FIELD_ID))),
        .topics = g_strdup(reply_text(reply_element(fields, FIELD_TOPICS))),
        .brokers = g_strdup(reply_text(reply_element(fields, FIELD_BROKERS))),
        .was_taken_over = *reply_text(reply_element(fields, FIELD_TAKEN_OVER)),
        .lists_directory = *reply_text(reply_element(fields, FIELD_DIRECTORY)),
        .has_watches = reply_integer(replies->pdata[1]) > 0,
    };
    return true;
}

void claim_queue_reset(RedisWriter *writer, bool taken_over)
{
    LINK_QUEUE(writer_transaction(writer), "UNLINK", writer->claim_key);
    if (taken_over)
        LINK_QUEUE(writer->link, "HSET", writer->claim_key, "taken_over", "1");
}

void claim_queue_join(RedisWriter *writer, const char *directory_id, const char *topics,
                      const char *brokers)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *directory = directory_field(directory_id);
    Link *link = writer_transaction(writer);
    LINK_QUEUE(link, "HSETNX", writer->claim_key, "id", id);
    LINK_QUEUE(link, "HSET", writer->claim_key, directory, writer->owner);
    if (topics)
        LINK_QUEUE(link, "HSET", writer->claim_key, "topics", topics, "brokers", brokers);
}
