#include "sink/redis/writer.h"

#include "base/error.h"
#include "index/time/calendar.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* Redis takes about five milliseconds for this many words. */
    LARGE_WORDS = 20000,
    HUGE_WORDS = 4 * LARGE_WORDS,
    OWNER_DIGITS = 12,
    NUMBER_SIZE = 24,
    /* The lease check has CHECK_REPLIES replies, which come last in an exchange. CHECK_LEASE and
     * CHECK_PUBLISHER are positions counted from the end. */
    CHECK_LEASE = 2,
    CHECK_PUBLISHER = 1,
    CHECK_REPLIES = 3,
};

void writer_init(RedisWriter *writer, const char *prefix, const char *directory)
{
    *writer = (RedisWriter){.prefix = g_strdup(prefix)};
    writer->lease_key = writer_key(writer, "lease", NULL);
    writer->status_key = writer_key(writer, "status", NULL);
    writer->updates_channel = writer_key(writer, "updates", NULL);
    g_autofree char *resolved = realpath(directory, NULL);
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, resolved ? resolved : directory, -1);
    writer->owner = g_strdup_printf("%s/%.*s", g_get_host_name(), OWNER_DIGITS, digest);
    g_autofree char *process = g_uuid_string_random();
    writer->token = g_strconcat(writer->owner, " ", process, NULL);
}

void writer_clear(RedisWriter *writer)
{
    writer_disconnect(writer);
    g_free(writer->prefix);
    g_free(writer->lease_key);
    g_free(writer->status_key);
    g_free(writer->updates_channel);
    g_free(writer->owner);
    g_free(writer->token);
}

char *writer_key(const RedisWriter *writer, const char *kind, const char *name)
{
    return g_strjoin(":", writer->prefix, kind, name, NULL);
}

void writer_disconnect(RedisWriter *writer)
{
    g_clear_pointer(&writer->link, link_close);
    writer->in_transaction = false;
}

static void queue_lease_check(RedisWriter *writer)
{
    LINK_QUEUE(writer->link, "WATCH", writer->lease_key, writer->status_key);
    LINK_QUEUE(writer->link, "GET", writer->lease_key);
    LINK_QUEUE(writer->link, "HGET", writer->status_key, "publisher");
}

static const char *lease_check_reply(const GPtrArray *replies, guint from_end)
{
    return reply_text(replies->pdata[replies->len - from_end]);
}

/* Only one process writes a data directory. So if the lease names this directory and this process
 * has never held it, it was left by a predecessor that died, and can be taken. A process that has
 * held the lease never takes it back from a successor.
 *
 * A free lease goes to a monitor that has caught up, or that was the last to publish. If nobody has
 * published, it goes to any monitor that has not been a standby. */
static bool may_acquire(RedisWriter *writer, const char *lease, const char *publisher,
                        bool caught_up)
{
    if (g_str_equal(lease, writer->token))
        return true;
    size_t length = strlen(writer->owner);
    if (*lease)
        return !writer->has_held && strncmp(lease, writer->token, length + 1) == 0;
    return caught_up || g_str_equal(publisher, writer->owner) ||
           (!*publisher && !writer->was_standby);
}

/* Rewinding needs the options that XSETID gained in Redis 7. COMMAND INFO reports a negative arity
 * for a command that takes options. */
static bool probe_rewinding(RedisWriter *writer, GError **error)
{
    LINK_QUEUE(writer->link, "COMMAND", "INFO", "xsetid");
    g_autoptr(GPtrArray) replies = link_exchange(writer->link, error);
    const redisReply *arity =
        replies ? reply_element(reply_element(replies->pdata[0], 0), 1) : NULL;
    writer->can_rewind = arity && arity->type == REDIS_REPLY_INTEGER && arity->integer < 0;
    return replies != NULL;
}

bool writer_acquire_lease(RedisWriter *writer, bool caught_up, char **holder, GError **error)
{
    /* Without UNWATCH, a change since an earlier lease check would still abort the next
     * transaction. */
    LINK_QUEUE(writer->link, "UNWATCH");
    queue_lease_check(writer);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (!replies)
        return false;
    const char *lease = lease_check_reply(replies, CHECK_LEASE);
    const char *publisher = lease_check_reply(replies, CHECK_PUBLISHER);
    if (!may_acquire(writer, lease, publisher, caught_up)) {
        writer->was_standby = true;
        const char *name = *lease ? lease : publisher;
        *holder = g_strndup(name, strcspn(name, " "));
        return true;
    }
    writer->has_held = true;
    writer->was_standby = false;
    writer->status.caught_up = false;
    return probe_rewinding(writer, error) && writer_commit(writer, error);
}

Link *writer_transaction(RedisWriter *writer)
{
    if (!writer->in_transaction)
        LINK_QUEUE(writer->link, "MULTI");
    writer->in_transaction = true;
    return writer->link;
}

static void queue_status(RedisWriter *writer, int64_t now)
{
    const PublishedStatus *status = &writer->status;
    char time[CALENDAR_TEXT_SIZE];
    char lag[NUMBER_SIZE];
    char watches[NUMBER_SIZE];
    char failed[NUMBER_SIZE];
    calendar_format(now, NULL, time);
    g_snprintf(lag, sizeof lag, "%" PRId64, status->lag);
    g_snprintf(watches, sizeof watches, "%zu", status->watches);
    g_snprintf(failed, sizeof failed, "%zu", status->failed);
    LINK_QUEUE(writer_transaction(writer), "HSET", writer->status_key, "last_publish", time, "lag",
               lag, "caught_up", status->caught_up ? "1" : "0", "watches", watches,
               "failed_watches", failed, "publisher", writer->owner);
}

bool writer_commit(RedisWriter *writer, GError **error)
{
    int64_t started = g_get_monotonic_time();
    int64_t now = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    g_autofree char *duration = g_strdup_printf("%d", LEASE_MS);
    queue_status(writer, now);
    LINK_QUEUE(writer->link, "SET", writer->lease_key, writer->token, "PX", duration);
    LINK_QUEUE(writer->link, "EXEC");
    writer->in_transaction = false;
    queue_lease_check(writer);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, &cause);
    writer->commit_time += g_get_monotonic_time() - started;
    if (!replies) {
        writer->must_rebuild_streams |= strstr(cause->message, "XADD is equal or smaller") != NULL;
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    const redisReply *outcome = replies->pdata[replies->len - CHECK_REPLIES - 1];
    writer->needs_resync = outcome->type != REDIS_REPLY_ARRAY ||
                           !g_str_equal(lease_check_reply(replies, CHECK_LEASE), writer->token) ||
                           !g_str_equal(lease_check_reply(replies, CHECK_PUBLISHER), writer->owner);
    if (writer->needs_resync) {
        g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE,
                    "it was emptied, or the lease was lost");
        return false;
    }
    writer->commits++;
    writer->last_commit = now;
    return true;
}

bool writer_commit_if_huge(RedisWriter *writer, GError **error)
{
    return link_queued_words(writer->link) < HUGE_WORDS || writer_commit(writer, error);
}

bool writer_commit_if_large(RedisWriter *writer, GError **error)
{
    return link_queued_words(writer->link) < LARGE_WORDS || writer_commit(writer, error);
}

void writer_release(RedisWriter *writer)
{
    LINK_QUEUE(writer_transaction(writer), "DEL", writer->lease_key);
    LINK_QUEUE(writer->link, "EXEC");
    writer->in_transaction = false;
    /* If this fails, the lease runs out by itself. */
    G_GNUC_UNUSED g_autoptr(GPtrArray) replies = link_exchange(writer->link, NULL);
}
