#include "sink/redis/prefix.h"

#include "base/error.h"
#include "sink/redis/locator.h"
#include "sink/redis/removal.h"
#include "window/hourly/delta.h"
#include "window/watch/list.h"

bool redis_config_check(const RedisConfig *config, GError **error)
{
    g_autoptr(Locator) locator = locator_new(config, error);
    return locator != NULL;
}

/* Initialises `writer`, connects it and seeks admission. Returns false if Redis cannot be asked. */
static bool ask(RedisWriter *writer, const RedisConfig *config, Ownership *ownership,
                const DirectoryContents *contents, Admission *admission)
{
    g_autoptr(Locator) locator = locator_new(config, NULL);
    if (!locator)
        return false;
    writer_init(writer, config, locator_address(locator));
    /* A cluster's node may redirect the first attempt. */
    for (int attempt = 0; attempt < 2; attempt++) {
        g_autoptr(GError) error = NULL;
        writer->link = locator_connect(locator, &error);
        if (writer->link && writer_read_lease(writer, &error))
            return ownership_admit(ownership, writer, contents, admission, NULL);
        writer_disconnect(writer);
        if (!locator_follow(locator, error))
            break;
    }
    return false;
}

bool redis_prefix_check(const RedisConfig *config, Ownership *ownership,
                        const DirectoryContents *contents, bool can_wait, GError **error)
{
    g_auto(RedisWriter) writer = {0};
    Admission admission = ADMISSION_GRANTED;
    if (!ask(&writer, config, ownership, contents, &admission) ||
        (admission != ADMISSION_REFUSED && (admission != ADMISSION_PENDING || can_wait)))
        return true;
    g_autofree char *refusal = ownership_describe_refusal(ownership, &writer);
    return FAIL(error, ERROR_FAILED, "Redis at %s: %s", writer.address, refusal);
}

static bool is_up_to_date(RedisWriter *writer, size_t watches, const Snapshot *snapshot)
{
    LINK_QUEUE(writer->link, "HGETALL", writer->status_key);
    LINK_QUEUE(writer->link, "HLEN", writer->watches_key);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, NULL);
    g_autofree char *stories = g_strdup_printf("%" G_GUINT64_FORMAT, count_live_stories(snapshot));
    return replies && g_str_equal(reply_field(replies->pdata[0], "caught_up"), "1") &&
           g_str_equal(reply_field(replies->pdata[0], "stories"), stories) &&
           reply_integer(replies->pdata[1]) == (int64_t)watches;
}

bool redis_prefix_remove_watches(const RedisConfig *config, Ownership *ownership,
                                 const DirectoryContents *contents, const char *const *names)
{
    g_auto(RedisWriter) writer = {0};
    Admission admission = ADMISSION_REFUSED;
    if (!ask(&writer, config, ownership, contents, &admission) || admission != ADMISSION_GRANTED ||
        !writer_may_take_lease(&writer, true) || !removal_delete_watches(&writer, names, NULL))
        return false;
    g_autoptr(GPtrArray) watches = watch_list_read(config->directory, NULL);
    g_autoptr(Snapshot) snapshot = contents->read(contents->context, &(Corpus){0});
    if (!watches || !snapshot || !is_up_to_date(&writer, watches->len, snapshot))
        return false;
    g_autofree char *count = g_strdup_printf("%u", watches->len);
    writer_queue_fenced(&writer, "HSET", writer.status_key, (const char *const[]){"watches", count},
                        2);
    return writer_send_fenced(&writer, NULL);
}
